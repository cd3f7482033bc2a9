// What is new, gone, moved or fixed since the previous run.

const CHANGED_THINGS = {
  page: ["page", "pages"],
  cluster: ["topic", "topics"],
  advice: ["problem", "problems"],
};

const FINDING_DETAIL = /^(\w+) at (.+?): (.*)$/s; // kind, URL and reason

const changeKind = (row) => `${row.what}-${row.change}`;
const changeName = (row) =>
  sentenceCase(`${CHANGED_THINGS[row.what][0]} ${row.change}`.replace(/(.*) new/, "new $1"));

function changedItem(row) {
  if (row.what === "page") return urlLink(row.item, pageAndUrl);
  if (row.what === "cluster") {
    const topic = topicById.get(Number(row.item));
    return topic ? topicLink(topic) : `Topic ${row.item}`;
  }
  const [, , url = row.item] = row.detail.match(FINDING_DETAIL) ?? [];
  return urlLink(url, pageAndUrl);
}

function changeDetail(row) {
  if (row.what !== "advice") return row.detail === pageByUrl.get(row.item)?.title ? "" : row.detail;
  const [, kind, , reason = row.detail] = row.detail.match(FINDING_DETAIL) ?? [];
  return [kind && `${kindName(kind)}. `, row.change === "fixed" && "It was: ", evidence({ reason })];
}

function changesInWords() {
  if (DATA.changed.length === 0) return "Nothing has changed since the previous report.";
  const phrase = (row) => {
    const [one, many] = CHANGED_THINGS[row.what];
    const words =
      row.change === "new"
        ? count(row.count, `new ${one}`, `new ${many}`)
        : `${count(row.count, one, many)} ${row.change}`;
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
        { name: "Detail", value: (row) => row.detail, cell: changeDetail, style: "prose" },
      ],
    });
  return [
    heading("Changes", changesInWords()),
    changes.length > 0 && el("section.card", table()),
    leftOut("changes", "changes"),
  ];
}
