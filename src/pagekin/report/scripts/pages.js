// Finding a page, and the view of one.

const pageKind = (page) => PAGE_KINDS[page.kind] ?? sentenceCase(page.kind ?? "not read");
const hasKinds = new Set(namedPages.map((page) => page.kind)).size > 1;

function pagesView() {
  const table = dataTable({
    name: "pages",
    noun: ["page", "pages"],
    rows: [...namedPages].sort((a, b) => b.views - a.views || a.copy - b.copy || (a.url < b.url ? -1 : 1)),
    title: (page) => page.title,
    urls: (page) => [page.url],
    facets: [
      topicFacet((page) => page.topic),
      hasKinds && {
        option: "kind",
        label: "Kind",
        all: "Every kind",
        value: (page) => page.kind,
        name: pageKind,
      },
    ],
    record: (page) => ({
      ...fields(page, "url", "title", "kind", "views", "entrances", "search_entrances", "exits"),
      ...fields(page, "cluster", "membership"),
      topic: page.topic.label,
    }),
    columns: [
      { name: "Page", value: (page) => page.title, cell: pageAndUrl, style: "prose" },
      hasKinds && { name: "Kind", value: pageKind, style: "short" },
      { name: "Topic", value: (page) => page.topic.label, cell: (page) => topicLink(page.topic) },
      numberColumn("Share", (page) => page.membership, percent),
      hasLog && numberColumn("Views", (page) => page.views),
      hasLog && numberColumn("Arrivals", (page) => page.entrances),
      hasLog && numberColumn("Exits", (page) => page.exits),
    ],
  });
  const shows = hasLog ? "its topics, where its visitors go," : "its topics";
  return [
    heading("Pages", `Search by title or address. Open a page to see ${shows} and what to fix.`),
    el("div.notes", unnamedNote(), leftOut("pages")),
    el("section.card", table),
  ];
}

/** A link to the page on the web, where its host is known. */
function liveLink(page) {
  const isWhole = /^https?:\/\//.test(page.url);
  const host = summary.hosts?.length === 1 && page.url.startsWith("/") && summary.hosts[0];
  const text = el("bdi", readable(page.url));
  if (!isWhole && !host) return text;
  return el("a", { href: isWhole ? page.url : `https://${host}${page.url}`, target: "_blank" }, text, " ↗");
}

function pageView({ url = "" }) {
  const page = findPage(url);
  if (!page) return heading("No such page", "It is not in this report. Try the search box.");
  const alike = related.filter((row) => row.page === page).map((row) => row.target);
  const editions = namedPages.filter((other) => other.original === page.original && other !== page);
  const map = siteMap({ size: "small", picked: (other) => other.topic === page.topic, pinned: page });
  return [
    heading(el("bdi", page.title), null, [liveLink(page), page.kind && ` · ${pageKind(page)}`]),
    hasLog &&
      definitions("figures", [
        tally(page.views, "view"),
        tally(page.visitors, "visitor"),
        tally(page.entrances, "visit", " began here"),
        hasSearch && ["of them from search", number(page.search_entrances)],
        tally(page.exits, "visit", " ended here"),
      ]),
    el(
      "div.columns",
      card("Its topics", null, membershipBars(page), map, zoomLink({ page: page.url })),
      listCard("Related pages", null, alike, (some) => plainList(some.map(pageAndUrl))),
      listCard("Copies and other editions", null, editions, (some) =>
        shortList("editions", some, pageAndUrl),
      ),
    ),
    page.views > 0 && el("div.columns", stepsIn(page), stepsOut(page)),
    pageFixes(page),
    el("div.columns.top", pageLinks(page)),
    el("div.notes", ["advice", "links", "related"].filter(wasCut).map(leftOut)),
  ];
}

function pageFixes(page) {
  const own = inSight(findings.filter((finding) => concerns(finding, page)));
  const row = (finding) => findingRow(finding, toEdit(finding) === page.url && "page");
  return listCard("What to fix", null, own, (some) => workList(some, row));
}

function pageLinks(page) {
  const side = (title, end, about) =>
    listCard(title, about, inSight(missingLinks.filter((row) => row[end] === page)), (some) =>
      workList(some, (row) => linkRow(row, page), { key: end, first: FEW }),
    );
  return [
    side("Links to add here", "source", link(address("links", { on: page.url }), "Sort or download them")),
    side("Pages that could link here", "target"),
  ];
}

function membershipBars(page) {
  if (page.topic === NO_TOPIC)
    return el("p", "It is in ", link(topicAddress(NO_TOPIC), "no topic"), ". ", whyUnplaced(page.unplaced));
  const others = sideMemberships.filter((row) => row.page === page);
  const rows = [
    topicBar(page.topic, page.membership),
    ...others.map((row) => topicBar(row.topic, row.share)),
  ];
  return bars(rows, { full: 1, format: percent });
}

/** The `clicks` into or out of a page, by the page at the other end. */
function stepBars(page, here, there, clicks) {
  const own = steps.filter((step) => step[here] === page);
  return withRest(
    own.map((step) => pageBar(step[there], step.clicks)),
    clicks,
    "Pages that this report does not name or list",
  );
}

/** Every view of the page, by what led to it. A visit can begin with a click, on a page that was left open. */
function stepsIn(page) {
  const direct = page.entrances - page.search_entrances - page.resumed;
  const known = [
    { label: "Search engines", value: page.search_entrances },
    { label: hasSearch ? "Other sites, or directly" : "Outside the site", value: direct },
    ...stepBars(page, "target", "source", page.clicks_in),
  ];
  const rows = withRest(known, page.views, "No link of the site, mid-visit (a reload, Back or a bookmark)");
  const about = [
    `What led to its ${count(page.views, "view")}.`,
    page.resumed > 0 &&
      ` ${count(page.resumed, "visit")} began with a click on a page left open, and ${page.resumed === 1 ? "is" : "are"} listed under that page.`,
  ];
  return card(
    "Where visitors come from",
    about,
    bars(
      ranked(rows, (row) => row.value),
      { most: 10 },
    ),
  );
}

function stepsOut(page) {
  const rows = [
    { label: "Left the site", value: page.exits },
    ...stepBars(page, "source", "target", page.clicks_out),
  ];
  const about = `${count(page.clicks_out, "click")} on its links, and ${count(page.exits, "exit")}. One view can lead to several clicks, or to none.`;
  return card(
    "Where they go next",
    about,
    bars(
      ranked(rows, (row) => row.value),
      { most: 10 },
    ),
  );
}
