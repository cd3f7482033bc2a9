// Small pieces that several views use.

const ROWS_AT_ONCE = 50; // a few screens, which draw at once
const FEW = 6; // entries in a short list

const heading = (title, lede, kicker) =>
  el("div.heading", kicker && el("div.kicker", kicker), el("h1", title), lede && el("p.lede", lede));
const note = (...text) => el("p.note", text);
const card = (title, about, ...body) => el("section.card", el("h2", title), about && note(about), body);
const link = (href, ...text) => el("a", { href }, text);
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

const defined = ([term, meaning]) => [el("strong", `${term}. `), meaning];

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

const topicLink = (topic, { dotted = true } = {}) =>
  el("a.topic", { href: topicAddress(topic) }, dotted && dot(topic), el("bdi", topic.label));

const isTitled = (page) => page.title !== readable(page.url);
const pageLink = (page) => link(pageAddress(page), el("bdi", page.title));
const pageAndUrl = (page) => [pageLink(page), isTitled(page) && el("bdi.url", readable(page.url))];

/** A URL's page in the report, or the bare URL where it has none. */
function urlLink(url, draw = pageLink) {
  return pageByUrl.has(url) ? draw(pageByUrl.get(url)) : el("bdi", readable(url));
}

/** Put the `first` items in `holder`, and return a button for more. `key` names the list within its view. */
function paged(holder, items, draw, { key, first = ROWS_AT_ONCE }) {
  const button = el("button.small.more", { onclick: showMore });

  function showUpTo(length) {
    holder.append(...items.slice(holder.children.length, length).map((item) => draw(item)));
    button.hidden = length >= items.length;
    fill(button, `Show more (${number(items.length - length)} left)`);
  }

  function showMore() {
    const before = holder.children.length;
    showUpTo((place.shown[key] = before + 4 * ROWS_AT_ONCE));
    holder.children[before].querySelector(FOCUSABLE)?.focus({ preventScroll: true });
  }

  showUpTo(place.shown[key] ?? first);
  return button;
}

/** A list that shows a few of its items, and the rest on request. */
function shortList(key, items, draw) {
  const list = el("ul.plain");
  return [list, paged(list, items, (item) => el("li", draw(item)), { key, first: FEW })];
}

/** Labelled bars, from rows of {label, value, group}. Those past `most` are added up, and folded away. */
function bars(rows, { most = 12, format = number, full = ranked(rows, (row) => row.value)[0]?.value } = {}) {
  const bar = ({ label, value, group }) =>
    el(
      "li",
      { style: tint(group) },
      el("span", label),
      el("span.value", format(value)),
      el("span.bar", { style: `width: ${(100 * value) / full}%` }),
    );
  const list = (some) => el("ul.bars", some.map(bar));
  if (rows.length <= most + 1) return list(rows);
  const rest = rows.slice(most);
  const sum = el("span.value", format(total(rest, (row) => row.value)));
  return [list(rows.slice(0, most)), foldedAway([`${number(rest.length)} more`, sum], () => list(rest))];
}

/** `rows` for `bars`, and one more for whatever they lack of `whole`. */
function withRest(rows, whole, label) {
  const value = whole - total(rows, (row) => row.value);
  return value > 0 ? [...rows, { label, value }] : rows;
}

const topicBar = (topic, value) => ({ label: topicLink(topic, { dotted: false }), value, group: topic });
const pageBar = (page, value) => ({ label: pageLink(page), value, group: page.topic });

/** Something that is built only when a reader unfolds it. */
function foldedAway(label, build) {
  const details = el("details", el("summary", label));
  details.addEventListener("toggle", () => details.append(el("div.stack", build())), { once: true });
  return details;
}

// What a table holds, and the file that has all of it.
const TABLES = {
  pages: ["pages", "pages.csv"],
  steps: ["steps between pages", "steps.csv"],
  related: ["related pages", "related.json"],
  memberships: ["shares in a second topic", "memberships.csv"],
  flows: ["routes between topics", "steps.csv"],
  links: ["missing links", "links.csv"],
  advice: ["fixes", "advice.csv"],
  redirects: ["redirects", "redirects.csv"],
  changes: ["changes", "changes.csv"],
};

const wasCut = (table) => DATA.sizes[table].shown + DATA.sizes[table].withheld < DATA.sizes[table].all;

/** Says so when rows of a table were withheld, or cut to keep the file small. */
function leftOut(table) {
  const [{ shown, withheld, all }, [things, file]] = [DATA.sizes[table], TABLES[table]];
  if (shown === all) return null;
  const reasons = [
    withheld > 0 && `${number(withheld)} would name a page that may be private`,
    wasCut(table) && `${number(all - shown - withheld)} did not fit`,
  ];
  return note(
    `This report holds ${number(shown)} of the ${number(all)} ${things}: `,
    listed(reasons.filter(Boolean)),
    `. All are in ${file}.`,
  );
}
