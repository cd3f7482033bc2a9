// Saving a table for a spreadsheet.

// A spreadsheet would run text that starts like this as a formula.
const FORMULA = /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/;
const BYTE_ORDER_MARK = "\ufeff"; // without it, Excel does not read UTF-8

function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  return `"${FORMULA.test(value) ? "'" : ""}${value.replaceAll('"', '""')}"`;
}

function downloadCsv(name, records) {
  const lines = [Object.keys(records[0]), ...records.map(Object.values)];
  const text = lines.map((cells) => `${cells.map(csvCell).join(",")}\r\n`);
  const href = URL.createObjectURL(new Blob([BYTE_ORDER_MARK, ...text], { type: "text/csv" }));
  el("a", { href, download: `pagekin-${name}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
