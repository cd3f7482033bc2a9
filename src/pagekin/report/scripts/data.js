// The run, as written by contents.py, joined into objects. Readers know a cluster as a "topic".

const DATA = JSON.parse(document.getElementById("data").textContent);
const summary = DATA.summary;
const hasLog = summary.views > 0;

function rowsOf(name) {
  const columns = Object.entries(DATA.tables[name]);
  return columns[0][1].map((_, index) => {
    const row = {};
    for (const [column, values] of columns) row[column] = values[index];
    return row;
  });
}

const total = (rows, value) => rows.reduce((sum, row) => sum + value(row), 0);

/** The rows with the highest values first, without those whose value is zero. */
const ranked = (rows, value) => rows.filter((row) => value(row) > 0).sort((a, b) => value(b) - value(a));

function groupBy(rows, key) {
  const groups = new Map();
  for (const row of rows) (groups.get(key(row)) ?? groups.set(key(row), []).get(key(row))).push(row);
  return groups;
}

const byId = (groups) => new Map(groups.map((group) => [group.cluster, group]));
const weight = (group) => (hasLog ? group.views : group.pages);

const topics = rowsOf("clusters").sort((a, b) => weight(b) - weight(a));
const topicById = byId(topics);
const [coarseById, fineById] = ["coarse", "fine"].map((level) =>
  byId(rowsOf("levels").filter((group) => group.level === level)),
);

// A page with no `url` may not be named. It is only a dot on the map.
const pages = rowsOf("pages");
const namedPages = pages.filter((page) => page.url !== null);
const pageByUrl = new Map(namedPages.map((page) => [page.url, page]));
for (const page of pages) {
  page.title ||= page.url;
  page.topic = topicById.get(page.cluster);
  page.original = pages[page.copy_of] ?? page;
  page.original.pooledViews = (page.original.pooledViews ?? 0) + page.views;
}

const betweenPages = (row) => Object.assign(row, { source: pages[row.source], target: pages[row.target] });
const steps = rowsOf("steps").map(betweenPages);
const missingLinks = rowsOf("links").map(betweenPages);
const related = rowsOf("related").map((row) => ({ page: pages[row.url], target: pages[row.target] }));
const sideMemberships = rowsOf("memberships").map((row) => ({
  page: pages[row.url],
  topic: topicById.get(row.cluster),
  share: row.membership,
}));
const findings = rowsOf("advice");
const changes = rowsOf("changes");
const hasPrevious = Boolean(summary.previous) || changes.length > 0;

const flows = rowsOf("flows").map((row) => ({
  source: topicById.get(row.source),
  target: topicById.get(row.target),
  clicks: row.clicks,
}));
for (const [topic, outward] of groupBy(flows, (flow) => flow.source)) {
  const clicks = total(outward, (flow) => flow.clicks);
  topic.staying = total(outward, (flow) => (flow.target === topic ? flow.clicks : 0)) / clicks;
}
