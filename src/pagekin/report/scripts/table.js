// A listing whose rows are a table that can be sorted.

const COLLATOR = new Intl.Collator("en", { numeric: true });

const numberColumn = (name, value, format = number) => ({
  name,
  value,
  cell: (row) => (value(row) == null ? "–" : format(value(row))),
  style: "number",
});

/**
 * columns: each {name, value(row) to sort and filter by, cell(row) to show, style}. A column of buttons has no
 * `value`. texts(row): optionally, what else its cells show. The other options are those of `listing`.
 */
function dataTable({ columns: wanted, texts = () => [], ...options }) {
  const columns = wanted.filter(Boolean);
  const worded = columns.filter((column) => column.value && column.style !== "number");

  function draw(rows) {
    const { sort = "" } = currentRoute().options;
    const sign = sort.startsWith("-") ? -1 : 1;
    const key = columns.find((column) => column.value && column.name === sort.replace(/^-/, ""));
    const compare = key?.style === "number" ? (a, b) => a - b : COLLATOR.compare;
    if (key) rows.sort((a, b) => sign * compare(key.value(a) ?? "", key.value(b) ?? ""));

    function header(column) {
      const [first, second] = column.style === "number" ? ["-", ""] : ["", "-"];
      function onclick() {
        remember({ sort: (sort === first + column.name ? second : first) + column.name });
        redraw();
      }
      const order = column !== key ? null : sign > 0 ? "ascending" : "descending";
      const label = column.value ? el("button", { onclick }, column.name) : el("span.unseen", column.name);
      return el("th", { scope: "col", class: column.style, "aria-sort": order }, label);
    }

    return plainTable(rows, columns, { key: options.name, header });
  }

  return listing({
    ...options,
    draw,
    texts: (row) => [...worded.map(({ value }) => value(row)), ...texts(row)],
  });
}

const plainHeader = ({ name, style }) => el("th", { scope: "col", class: style }, name);

/** A table that shows its first rows, and more on request. `paging` is as for `paged`. */
function plainTable(rows, columns, { header = plainHeader, ...paging }) {
  const body = el("tbody");
  const more = paged(body, rows, (row) => tableRow(row, columns), paging);
  return [el("table.list", el("thead", el("tr", columns.map(header))), body), more];
}

function tableRow(row, columns) {
  const cell = ({ name, value, cell = value, style }, index) => {
    const needsLabel = index > 0 && value && style !== "prose"; // on a phone, where there are no column headings
    return el("td", { class: style, "data-label": needsLabel ? name : null }, cell(row));
  };
  return el("tr", { class: dismissalOf(row) && "dismissed" }, columns.map(cell));
}
