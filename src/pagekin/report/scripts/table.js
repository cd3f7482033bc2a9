// A table that can be sorted, filtered and downloaded, and keeps those choices in the view's address.

const ROWS_AT_ONCE = 50;
const COLLATOR = new Intl.Collator("en", { numeric: true });

/** Text without case or accents, for searching. */
const searchable = (text) =>
  text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();

const numberColumn = (name, value, format = number) => ({
  name,
  value,
  cell: (row) => (value(row) == null ? "–" : format(value(row))),
  style: "number",
});

/**
 * columns: each {name, value(row) to sort by, cell(row) to show, style}.
 * record(row): the row as it is downloaded. Its text is what the filter searches.
 * title(row): optionally, what a filter should match first.
 * facet: optionally {all, value(row), name(row)}, for a menu that picks rows by one value.
 */
function dataTable({ name, noun, rows, columns: wanted, record, facet, title }) {
  const columns = wanted.filter(Boolean);
  const { q = "", only = "", sort = "" } = currentRoute().options;
  const state = { q, only, sort };
  const texts = new Map();
  let [matches, limit] = [rows, ROWS_AT_ONCE];

  const body = el("tbody");
  const status = el("span.note", { role: "status" });
  const more = el("button.on-screen", { onclick: showMore }, "Show more");
  const download = el(
    "button.end",
    { onclick: () => downloadCsv(name, matches.map(record)) },
    "Download CSV",
  );
  const filter = el("input", {
    type: "search",
    value: q,
    placeholder: "Filter",
    "aria-label": `Filter ${noun[1]}`,
  });
  filter.addEventListener("input", () => choose({ q: filter.value }));
  const headers = columns.map((column) =>
    el(
      "th",
      { scope: "col", class: column.style },
      el("button", { onclick: () => sortBy(column) }, column.name),
    ),
  );

  function choose(changed) {
    remember(Object.assign(state, changed));
    limit = ROWS_AT_ONCE;
    update();
  }

  function sortBy(column) {
    const [first, second] = column.style === "number" ? ["-", ""] : ["", "-"];
    choose({ sort: (state.sort === first + column.name ? second : first) + column.name });
  }

  function showMore() {
    limit += 4 * ROWS_AT_ONCE;
    update();
  }

  function textOf(row) {
    if (!texts.has(row)) {
      const strings = Object.values(record(row)).filter((value) => typeof value === "string");
      texts.set(row, searchable(strings.join(" ")));
    }
    return texts.get(row);
  }

  function update() {
    const words = searchable(state.q).split(/\s+/).filter(Boolean);
    const isPicked = (row) => !facet || !state.only || String(facet.value(row)) === state.only;
    matches = rows.filter((row) => isPicked(row) && words.every((word) => textOf(row).includes(word)));

    const sign = state.sort.startsWith("-") ? -1 : 1;
    const key = columns.find((column) => column.name === state.sort.replace(/^-/, ""));
    const compare = key?.style === "number" ? (a, b) => a - b : COLLATOR.compare;
    if (key) matches.sort((a, b) => sign * compare(key.value(a) ?? "", key.value(b) ?? ""));
    else if (title && words.length) matches = bestFirst(matches, title, words);
    headers.forEach((header, index) => {
      header.ariaSort = columns[index] !== key ? null : sign > 0 ? "ascending" : "descending";
    });

    fill(
      body,
      matches.slice(0, limit).map((row) => tableRow(row, columns)),
    );
    more.hidden = matches.length <= limit;
    download.disabled = matches.length === 0;
    const showing = more.hidden ? "" : `Showing ${number(limit)} of `;
    fill(status, matches.length ? showing + count(matches.length, ...noun) : `No ${noun[1]} match.`);
  }

  update();
  return el(
    "div.stack",
    el("div.controls", filter, facet && facetMenu(rows, facet, only, choose), download),
    el("table.list", el("thead", el("tr", headers)), body),
    el("p", status),
    more,
  );
}

/** Titles that are the words sought, then those with words that start so, then the rest. */
function bestFirst(rows, title, words) {
  const tiers = groupBy(rows, (row) => {
    const text = searchable(title(row));
    return text === words.join(" ") ? 0 : words.every((word) => ` ${text}`.includes(` ${word}`)) ? 1 : 2;
  });
  return [0, 1, 2].flatMap((tier) => tiers.get(tier) ?? []);
}

function tableRow(row, columns) {
  const cell = ({ name, value, cell = value, style }, index) => {
    const needsLabel = index > 0 && style !== "prose"; // on a phone, where there are no column headings
    return el("td", { class: style, "data-label": needsLabel ? name : null }, cell(row));
  };
  return el("tr", columns.map(cell));
}

function facetMenu(rows, facet, picked, choose) {
  const groups = ranked([...groupBy(rows, (row) => String(facet.value(row)))], ([, some]) => some.length);
  const options = groups.map(([value, some]) =>
    el(
      "option",
      { value, selected: value === picked ? "" : null },
      `${facet.name(some[0])} (${number(some.length)})`,
    ),
  );
  const onchange = (event) => choose({ only: event.target.value });
  return el(
    "select",
    { onchange, "aria-label": "Show only" },
    el("option", { value: "" }, facet.all),
    options,
  );
}
