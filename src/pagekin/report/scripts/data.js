// The run, as written by contents.py, joined into objects. Readers know a cluster as a "topic".

const DATA = JSON.parse(document.getElementById("data").textContent);
const summary = DATA.summary;
const hasLog = summary.views > 0;
const hasSearch = DATA.from_search > 0;
const hasPrevious = Boolean(summary.previous);

/** A table's rows. packing.py writes each column as a list, or as `codes` into its distinct `values`. */
function rowsOf(name) {
  const columns = Object.entries(DATA.tables[name]).map(([column, cells]) => [
    column,
    cells.codes?.map((code) => cells.values[code]) ?? cells,
  ]);
  return columns[0][1].map((_, index) => {
    const row = {};
    for (const [column, cells] of columns) row[column] = cells[index];
    return row;
  });
}

const total = (rows, value) => rows.reduce((sum, row) => sum + value(row), 0);

/** The rows with the highest values first, without those whose value is zero. */
const ranked = (rows, value) => rows.filter((row) => value(row) > 0).sort((a, b) => value(b) - value(a));

function groupBy(rows, key) {
  const groups = new Map();
  for (const row of rows) {
    const name = key(row);
    (groups.get(name) ?? groups.set(name, []).get(name)).push(row);
  }
  return groups;
}

/** `compute`, done only once for each argument. */
function memoized(compute) {
  const known = new Map();
  return (key) => (known.has(key) ? known : known.set(key, compute(key))).get(key);
}

const byId = (groups) => new Map(groups.map((group) => [group.cluster, group]));
const weight = (group) => (hasLog ? group.views : group.pages);

// The pages in no topic are counted as if they were one, so that figures by topic add up.
const NO_TOPIC = { cluster: "none", label: "No topic", keywords: [], typical: [], ...DATA.unplaced };
const topics = rowsOf("clusters").sort((a, b) => weight(b) - weight(a));
const topicsAndNone = NO_TOPIC.pages > 0 ? [...topics, NO_TOPIC] : topics;
const topicById = byId(topicsAndNone);
const topicOf = (cluster) => topicById.get(cluster) ?? NO_TOPIC;
const levelGroups = rowsOf("levels");
const [coarseById, fineById] = ["coarse", "fine"].map((level) =>
  byId(levelGroups.filter((group) => group.level === level)),
);

// A page with no `url` may not be named. It is only a dot on the map.
const pages = rowsOf("pages");
const namedPages = pages.filter((page) => page.url !== null);
const pageByUrl = new Map(namedPages.map((page) => [page.url, page]));
for (const page of pages) {
  page.title ||= page.url && readable(page.url);
  page.topic = topicOf(page.cluster);
  page.original = pages[page.copy_of] ?? page;
  page.original.pooledViews = (page.original.pooledViews ?? 0) + page.views;
}

const betweenPages = (row) => Object.assign(row, { source: pages[row.source], target: pages[row.target] });
const steps = rowsOf("steps").map(betweenPages);
const missingLinks = rowsOf("links").map(betweenPages);
const related = rowsOf("related").map((row) => ({ page: pages[row.url], target: pages[row.target] }));
const sideMemberships = rowsOf("memberships").map((row) => ({
  page: pages[row.url],
  topic: topicOf(row.cluster),
  share: row.membership,
}));
const findings = rowsOf("advice");
for (const finding of findings) finding.cause ??= finding.id;
const redirects = rowsOf("redirects");
const changes = rowsOf("changes");

const clicksOf = (some) => total(some, (flow) => flow.clicks);
const flows = rowsOf("flows").map((row) => ({
  source: topicOf(row.source),
  target: topicOf(row.target),
  clicks: row.clicks,
}));
const crossings = flows.filter((flow) => flow.source !== flow.target);
for (const [topic, outward] of groupBy(flows, (flow) => flow.source)) {
  topic.clicks = clicksOf(outward);
  topic.staying = clicksOf(outward.filter((flow) => flow.target === topic)) / topic.clicks;
}
