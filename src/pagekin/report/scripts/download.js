// Saving files: any text, and a table for a spreadsheet.

// A spreadsheet would run text that starts like this as a formula.
const FORMULA = /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/;
const BYTE_ORDER_MARK = "\ufeff"; // without it, Excel does not read UTF-8
const TRAFFIC_COLUMNS = ["views", "visits", "visitors", "sessions", "entrances", "search_entrances", "exits"];

function download(name, parts, type) {
  const href = URL.createObjectURL(new Blob(parts, { type }));
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function csvCell(value) {
  if (Array.isArray(value)) return csvCell(value.join(" | "));
  if (typeof value !== "string") return value ?? "";
  return `"${FORMULA.test(value) ? "'" : ""}${value.replaceAll('"', '""')}"`;
}

function downloadCsv(name, records) {
  const columns = Object.keys(records[0]).filter((column) => hasLog || !TRAFFIC_COLUMNS.includes(column));
  const lines = [columns, ...records.map((record) => columns.map((column) => record[column]))];
  const text = lines.map((cells) => `${cells.map(csvCell).join(",")}\r\n`).join("");
  download(`pagekin-${name}.csv`, [BYTE_ORDER_MARK, text], "text/csv");
}

/** Some of a row's fields, as a record to download. */
const fields = (row, ...names) => Object.fromEntries(names.map((name) => [name, row[name]]));
