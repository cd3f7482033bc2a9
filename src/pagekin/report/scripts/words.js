// Numbers, dates and the names of things, in plain words.

const NUMBER = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const DATE = new Intl.DateTimeFormat("en-GB", { dateStyle: "long", timeZone: "UTC" });
const DATE_AND_TIME = new Intl.DateTimeFormat("en-GB", { dateStyle: "long", timeStyle: "short", timeZone: "UTC" });
const DAY = 86_400_000;

const number = (value) => NUMBER.format(value);
const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;
const sentenceCase = (name) => name.replace(/[_-]/g, " ").replace(/^./, (letter) => letter.toUpperCase());

function percent(share) {
  if (!Number.isFinite(share)) return "–";
  if (share > 0 && share < 0.005) return "<1%";
  return share < 1 && share >= 0.995 ? ">99%" : `${Math.round(share * 100)}%`;
}

function period({ start, end }) {
  const [from, to] = [new Date(start), new Date(end)];
  const text = to - from < DAY ? `${DATE_AND_TIME.formatRange(from, to)} UTC` : DATE.formatRange(from, to);
  return text.replace(/\s/g, " ");
}

/** "A, B and C", of strings or elements. */
function listed(items) {
  return items.map((item, index) => [index === 0 ? "" : index < items.length - 1 ? ", " : " and ", item]);
}

// Each kind of advice: its name, and what to do about it.
const KINDS = {
  broken_link: ["Broken link", "Mend the link, or redirect the old address."],
  orphan: ["Orphan page", "Link to it from a page on the same topic."],
  dead_end: ["Dead end", "Give its readers somewhere to go next."],
  buried: ["Buried page", "Link to it from nearer the home page."],
  bounce_back: ["Visitors turn back", "Make the page deliver what links to it promise."],
  misfiled: ["Misfiled page", "Move it, or list it, where the rest of its topic is."],
  duplicate: ["Near-duplicate", "Merge the pages, or mark one as canonical."],
  unfocused: ["No clear subject", "Split it into pages that each cover one subject."],
  scattered: ["Scattered topic", "Gather its pages in one section, or give them an index page."],
};
const kindName = (kind) => KINDS[kind]?.[0] ?? sentenceCase(kind);
const kindRemedy = (kind) => KINDS[kind]?.[1];
