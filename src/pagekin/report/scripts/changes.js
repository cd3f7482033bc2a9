// What is new, gone, moved or fixed since the previous run.

const CHANGED_THINGS = { page: ["page", "pages"], cluster: ["topic", "topics"], advice: ["problem", "problems"] };

const changeKind = (row) => `${row.what}-${row.change}`;
const changeName = (row) => sentenceCase(`${CHANGED_THINGS[row.what][0]} ${row.change}`.replace(/(.*) new/, "new $1"));

function changedItem(row) {
  if (row.what === "page") return urlLink(row.item, pageAndUrl);
  if (row.what === "cluster") {
    const topic = topicById.get(Number(row.item));
    return topic ? topicLink(topic) : `Topic ${row.item}`;
  }
  const finding = findings.find(({ id }) => id === row.item);
  return finding?.url ? urlLink(finding.url, pageAndUrl) : el("span.note", row.item);
}

function changesInWords() {
  if (DATA.changed.length === 0) return "Nothing has changed since the previous report.";
  const phrase = (row) => {
    const [one, many] = CHANGED_THINGS[row.what];
    const words = row.change === "new" ? count(row.count, `new ${one}`, `new ${many}`) : `${count(row.count, one, many)} ${row.change}`;
    return el("a", { href: address("changes", { only: changeKind(row) }) }, words);
  };
  return ["Since the previous report: ", listed(DATA.changed.map(phrase)), "."];
}

function changesView() {
  const table = () =>
    dataTable({
      name: "changes",
      noun: ["change", "changes"],
      rows: changes,
      facet: { all: "Every change", value: changeKind, name: changeName },
      record: (row) => row,
      columns: [
        { name: "Change", value: changeName, cell: (row) => el("strong", changeName(row)), style: "short" },
        { name: "What", value: (row) => row.item, cell: changedItem, style: "page" },
        { name: "Detail", value: (row) => row.detail, style: "prose" },
      ],
    });
  return [heading("Changes", changesInWords()), changes.length > 0 && el("section.card", table()), leftOut("changes", "changes")];
}
