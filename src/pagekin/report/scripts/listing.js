// Rows that can be filtered and downloaded. The choices are kept in the view's address.

/** Text without case or accents, for searching. */
const searchable = (text) =>
  text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();

/**
 * draw(rows): the rows that pass, as elements.
 * texts(row), urls(row): what the row shows, which is what the filter searches.
 * title(row): optionally, what a filter should match first.
 * record(row): the row as it is downloaded.
 * facets: menus that pick rows by one value, each {option, label, all, value(row), name(row)}.
 * controls: any others to put beside them.
 * counts(row): optionally, whether the row is one of the things that `noun` names.
 */
function listing({
  name,
  noun,
  rows,
  draw,
  texts,
  urls = () => [],
  title,
  record,
  facets = [],
  controls,
  counts = () => true,
}) {
  const textOf = memoized((row) => searchable([...texts(row), ...urls(row).map(readable)].join(" ")));
  const menus = facets.filter(Boolean).map((facet) => facetMenu(rows, facet, choose));
  const [status, results] = [el("span.note", { role: "status" }), el("div.stack")];
  const save = el(
    "button.end",
    { onclick: () => downloadCsv(name, stillOpen(shown).map(record)) },
    "Download CSV",
  );
  const filter = el("input", {
    type: "search",
    value: currentRoute().options.q,
    placeholder: "Filter",
    "aria-label": `Filter ${noun[1]}`,
    oninput: () => choose({ q: filter.value }),
  });
  let shown;

  function choose(changed) {
    remember(changed);
    place.shown = {};
    update();
  }

  function update() {
    const picked = rows.filter((row) => menus.every((menu) => menu.picks(row)));
    shown = filter.value.trim() ? matching(picked, filter.value, { textOf, urls, title }) : [...picked];
    const [open, all] = [shown, rows].map((some) => stillOpen(some).filter(counts).length);
    save.disabled = open === 0;
    fill(
      status,
      shown.length === 0
        ? `No ${noun[1]} match.`
        : [open < all && `${number(open)} of `, count(all, ...noun)],
    );
    fill(
      results,
      menus.map((menu) => menu.warning()),
      shown.length > 0 && draw(shown),
    );
  }

  update();
  return el(
    "div.stack",
    el(
      "div.controls",
      filter,
      menus.map((menu) => menu.select),
      controls,
      status,
      save,
    ),
    results,
  );
}

/**
 * The rows that hold every word of the query, or the URL or id that it is. First come those with that URL or
 * title, then those whose title has words that start so.
 */
function matching(rows, query, { textOf, urls, title }) {
  const words = searchable(readable(query)).split(/\s+/).filter(Boolean);
  const isPasted = sameUrlAs(query);
  const tiers = groupBy(rows, (row) => {
    if (isPasted ? urls(row).some(isPasted) : [row.id, row.cause].includes(query.trim())) return 0;
    if (!words.every((word) => textOf(row).includes(word))) return null;
    const text = title ? searchable(title(row)) : "";
    return text === words.join(" ") ? 0 : words.every((word) => ` ${text}`.includes(` ${word}`)) ? 1 : 2;
  });
  return [0, 1, 2].flatMap((tier) => tiers.get(tier) ?? []);
}

function facetMenu(rows, { option, label, all, value, name }, choose) {
  const groups = groupBy(rows, (row) => String(value(row)));
  const entry = ([key, some]) =>
    el("option", { value: key }, `${name(some[0])} (${number(stillOpen(some).length)})`);
  const asked = () => currentRoute().options[option];
  let picked = groups.has(asked()) ? asked() : "";
  const select = el(
    "select",
    { "aria-label": label, onchange: () => choose({ [option]: (picked = select.value) }) },
    el("option", { value: "" }, all),
    ranked([...groups], ([, some]) => some.length).map(entry),
  );
  select.value = picked;
  return {
    select,
    picks: (row) => !picked || String(value(row)) === picked,
    warning: () =>
      asked() &&
      !picked &&
      el(
        "p.warning",
        `This address asks for the ${label.toLowerCase()} “${asked()}”, of which there is nothing here now. All are shown.`,
      ),
  };
}

const topicFacet = (topicOfRow) => ({
  option: "only",
  label: "Topic",
  all: "Every topic",
  value: (row) => topicOfRow(row).cluster,
  name: (row) => topicOfRow(row).label,
});
