// Numbers, dates and the names of things, in plain words.

const NUMBER = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const DATE = new Intl.DateTimeFormat("en-GB", { dateStyle: "long", timeZone: "UTC" });
const DATE_AND_TIME = new Intl.DateTimeFormat("en-GB", {
  dateStyle: "long",
  timeStyle: "short",
  timeZone: "UTC",
});
const DAY = 86_400_000; // milliseconds
const LONGEST_LINE = 26; // letters

const number = (value) => NUMBER.format(value);
const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;
const capitalised = (text) => text.replace(/^./, (letter) => letter.toUpperCase());
const sentenceCase = (name) => capitalised(name.replace(/[_-]/g, " "));

function shortened(text) {
  const letters = [...text];
  return letters.length > LONGEST_LINE
    ? `${letters
        .slice(0, LONGEST_LINE - 1)
        .join("")
        .trimEnd()}…`
    : text;
}

/** A URL without its percent-encoding, where that is UTF-8. */
function readable(url) {
  try {
    return url.includes("%") ? decodeURI(url) : url;
  } catch {
    return url;
  }
}

function percent(share) {
  if (!Number.isFinite(share)) return "–";
  if (share > 0 && share < 0.005) return "<1%";
  return share < 1 && share >= 0.995 ? ">99%" : `${Math.round(share * 100)}%`;
}

/** A change in a share, in percentage points. */
const points = (shift) => `${shift < 0 ? "−" : "+"}${Math.abs(100 * shift).toFixed(1)} points`;

function period({ start, end }) {
  const [from, to] = [new Date(start), new Date(end)];
  const text = to - from < DAY ? `${DATE_AND_TIME.formatRange(from, to)} UTC` : DATE.formatRange(from, to);
  return text.replace(/\s/g, " ");
}

/** "A, B and C", of strings or elements. */
function listed(items) {
  return items.map((item, index) => [index === 0 ? "" : index < items.length - 1 ? ", " : " and ", item]);
}

// Each kind of advice: its name, its plural, and what to do about it.
const KINDS = {
  broken_link: ["Broken link", "broken links", "Mend the link, or redirect the address."],
  broken_anchor: ["Broken anchor", "broken anchors", "Link to a section that the page has."],
  broken_file: ["Missing file", "missing files", "Restore the file, or stop loading it."],
  orphan: ["Orphan page", "orphan pages", "Add a link from a page on the same topic."],
  dead_end: ["Dead end", "dead ends", "Give readers somewhere to go next."],
  buried: ["Buried page", "buried pages", "Add a link nearer the home page."],
  empty_title: ["No title", "pages with no title", "Give it a title that says what it holds."],
  duplicate_title: ["Repeated title", "repeated titles", "Give each page a title of its own."],
  bounce_back: [
    "Readers turn back",
    "pages that readers back out of",
    "Deliver what the link promises, or reword it.",
  ],
  misfiled: ["Misfiled page", "misfiled pages", "Move or list it with the rest of its topic."],
  duplicate: ["Near-duplicate", "near-duplicates", "Merge the copies, or mark one as canonical."],
  unfocused: ["No clear subject", "pages with no clear subject", "Consider a page for each subject."],
  scattered: [
    "Scattered topic",
    "scattered topics",
    "Gather them in one section, or give them an index page.",
  ],
  missing_link: ["Missing link", "missing links"],
};
const kindName = (kind) => KINDS[kind]?.[0] ?? sentenceCase(kind);
const kindPlural = (kind) => KINDS[kind]?.[1] ?? kind;
const kindRemedy = (kind) => KINDS[kind]?.[2];

// The kinds of page that are not plain as they stand.
const PAGE_KINDS = {
  series: "One of a series",
  source: "Source listing",
  search: "Search page",
  print: "All-in-one copy",
  stray: "Stray file",
};

// The reasons for setting a log line aside that are not plain as they stand.
const SET_ASIDE = {
  asset: "Images, styles and other files",
  bot: "Robots, by their name",
  "bot by behaviour": "Robots, by their behaviour",
  duplicate: "Repeated lines",
  redirect: "Redirects",
  "error or other status": "Errors",
  "not GET": "Forms and other requests",
};
