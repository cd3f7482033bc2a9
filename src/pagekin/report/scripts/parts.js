// Small pieces that several views use.

const heading = (title, lede, kicker) =>
  el("div.heading", kicker && el("div.kicker", kicker), el("h1", title), lede && el("p.lede", lede));
const note = (...text) => el("p.note", text);
const card = (title, about, ...body) => el("section.card", el("h2", title), about && note(about), body);
const plainList = (items) =>
  el(
    "ul.plain",
    items.map((item) => el("li", item)),
  );
const chips = (words) =>
  el(
    "div.chips",
    words.map((word) => el("bdi.chip", word)),
  );

/** A card that lists things, or nothing when there are none. */
const listCard = (title, about, items, draw) => items.length > 0 && card(title, about, draw(items));

function definitions(style, pairs) {
  const rows = pairs.filter(Boolean).map(([name, value]) => el("div", el("dt", name), el("dd", value)));
  return el(`dl.${style}`, rows);
}

/** A count and its caption, for `definitions`. */
const tally = (value, noun, rest = "") => [`${noun}${value === 1 ? "" : "s"}${rest}`, number(value)];

const tint = (group) => `--colour: var(${group?.colour ?? "--unplaced"})`;
const dot = (group) => el("span.dot", { style: tint(group) });

function topicLink(topic, { dotted = true } = {}) {
  if (!topic) return el("span.note", "No topic");
  return el("a.topic", { href: topicAddress(topic) }, dotted && dot(topic), el("bdi", topic.label));
}

const pageLink = (page) => el("a", { href: pageAddress(page) }, el("bdi", page.title));
const pageAndUrl = (page) => [pageLink(page), page.title !== page.url && el("bdi.url", page.url)];
const pageList = (some) => plainList(some.map(pageAndUrl));

/** A URL's page in the report, or the bare URL where it has none. */
function urlLink(url, draw = pageLink) {
  return pageByUrl.has(url) ? draw(pageByUrl.get(url)) : el("bdi", url);
}

/** Labelled bars, from rows of {label, value, text, group}. Those past `most` are folded away. */
function bars(rows, { most = 12, full = rows.reduce((max, row) => Math.max(max, row.value), 0) } = {}) {
  const bar = ({ label, value, text = number(value), group }) =>
    el(
      "li",
      { style: group && tint(group) },
      el("span", label),
      el("span.value", text),
      el("span.bar", { style: `width: ${(100 * value) / full}%` }),
    );
  const list = (some) => el("ul.bars", some.map(bar));
  const rest = rows.slice(most);
  return [
    list(rows.slice(0, most)),
    rest.length > 0 && folded(`${number(rest.length)} more`, () => list(rest)),
  ];
}

/** Something that is built only when a reader unfolds it. */
function folded(label, build) {
  const details = el("details", el("summary", label));
  details.addEventListener("toggle", () => details.append(build()), { once: true });
  return details;
}

/** Says so when a table was cut to keep the file small. */
function leftOut(table, things, file) {
  const { shown, all } = DATA.sizes[table];
  if (shown === all) return null;
  return note(
    `This report holds ${number(shown)} of the ${number(all)} ${things}. `,
    file && `All are in ${file}.`,
  );
}
