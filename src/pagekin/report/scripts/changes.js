// What is new, gone, moved or fixed since the previous run, and how traffic moved between topics.

const CHANGED_THINGS = {
  page: ["page", "pages"],
  cluster: ["topic", "topics"],
  advice: ["problem", "problems"],
};

const before = summary.previous_totals;
const previousRun = summary.previous?.start ? `the run for ${period(summary.previous)}` : "the previous run";

const changeKind = (row) => `${row.what}-${row.change}`;
const changeName = (row) =>
  sentenceCase(`${CHANGED_THINGS[row.what][0]} ${row.change}`.replace(/(.*) new/, "new $1"));
const changedUrls = (row) => (row.what === "page" ? [row.item] : [row.source, row.url].filter(Boolean));

/** The name of a topic that is new or gone, or the title of the page concerned. */
function changedName(row) {
  if (row.what === "cluster") return topicById.get(Number(row.item))?.label ?? row.detail;
  return titleOf(changedUrls(row)[0] ?? row.item);
}

function changedItem(row) {
  const [topic, [url]] = [row.what === "cluster" && topicById.get(Number(row.item)), changedUrls(row)];
  return topic ? topicLink(topic) : url ? urlLink(url, pageAndUrl) : el("bdi", changedName(row));
}

function changeDetail(row) {
  if (row.what !== "advice" && row.change !== "moved") return "";
  if (!row.kind) return row.detail;
  const target = row.source && row.source !== row.url ? ` to ${readable(row.url)}` : "";
  return `${kindName(row.kind)}${target}. ${row.change === "fixed" ? "It was: " : ""}${row.reason}`;
}

function changesInWords() {
  if (DATA.changed.length === 0) return `No page, topic or problem has changed since ${previousRun}.`;
  const phrase = (row) => {
    const [one, many] = CHANGED_THINGS[row.what];
    const words =
      row.change === "new"
        ? count(row.count, `new ${one}`, `new ${many}`)
        : `${count(row.count, one, many)} ${row.change}`;
    return link(address("changes", { only: changeKind(row) }), words);
  };
  return [`Since ${previousRun}: `, listed(DATA.changed.map(phrase)), "."];
}

/**
 * The views that each topic's pages had in both runs, so that regrouping is not taken for a change in traffic.
 * Shares compare fairly where the periods differ in length.
 */
function trafficCard() {
  const earlier = new Map(before.clusters.map((row) => [topicOf(row.cluster), row.views]));
  const rows = [
    ...topicsAndNone.map((topic) => ({ topic, then: earlier.get(topic) ?? 0, now: topic.views })),
    { then: before.views - total(before.clusters, (row) => row.views), now: 0 },
  ];
  for (const row of rows) row.shift = row.now / summary.views - row.then / before.views;
  const name = ({ topic }) => (topic ? topicLink(topic) : "Pages that are gone or left out");
  const withShare = (whole) => (views) => `${number(views)} (${percent(views / whole)})`;
  const columns = [
    { name: "Topic", cell: name, style: "prose" },
    numberColumn("Views before", (row) => row.then, withShare(before.views)),
    numberColumn("Views now", (row) => row.now, withShare(summary.views)),
    numberColumn("Change in share", (row) => row.shift, points),
  ];
  const moved = rows
    .filter((row) => row.then + row.now > 0)
    .sort((a, b) => Math.abs(b.shift) - Math.abs(a.shift));
  return card(
    "How traffic moved",
    [
      `From ${count(before.views, "view")} in ${previousRun}, to ${number(summary.views)}`,
      summary.period?.start ? ` for ${period(summary.period)}.` : ".",
    ],
    plainTable(moved, columns, { key: "traffic", first: 2 * FEW }),
  );
}

function changesView() {
  if (!hasPrevious)
    return heading("Changes", [
      "There is no earlier run to compare with. Give one to ",
      el("code", "--previous"),
      ".",
    ]);
  const table = () =>
    dataTable({
      name: "changes",
      noun: ["change", "changes"],
      rows: changes,
      urls: changedUrls,
      facets: [{ option: "only", label: "Change", all: "Every change", value: changeKind, name: changeName }],
      record: (row) => row,
      columns: [
        { name: "Change", value: changeName, cell: (row) => el("strong", changeName(row)), style: "short" },
        { name: "What", value: changedName, cell: changedItem, style: "page" },
        { name: "Detail", value: changeDetail, style: "prose" },
      ],
    });
  const traffic = hasLog && before?.views > 0 && trafficCard();
  const list = changes.length > 0 && card("Every change", null, leftOut("changes"), table());
  return [
    heading("Changes", changesInWords()),
    currentRoute().options.only ? [list, traffic] : [traffic, list],
  ];
}
