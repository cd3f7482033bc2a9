// Finding a page, and the view of one.

function pagesView() {
  const table = dataTable({
    name: "pages",
    noun: ["page", "pages"],
    rows: [...namedPages].sort((a, b) => b.views - a.views || a.copy - b.copy),
    title: (page) => page.title,
    facet: {
      all: "Every topic",
      value: (page) => page.cluster,
      name: (page) => page.topic?.label ?? "No topic",
    },
    record: ({ url, title, views, entrances, search_entrances, exits, cluster, membership }) => ({
      url,
      title,
      views,
      entrances,
      search_entrances,
      exits,
      cluster,
      membership,
    }),
    columns: [
      { name: "Page", value: (page) => page.title, cell: pageAndUrl, style: "prose" },
      { name: "Topic", value: (page) => page.topic?.label, cell: (page) => topicLink(page.topic) },
      numberColumn("Share", (page) => page.membership, percent),
      hasLog && numberColumn("Views", (page) => page.views),
      hasLog && numberColumn("Arrivals", (page) => page.entrances),
      hasLog && numberColumn("Exits", (page) => page.exits),
    ],
  });
  return [
    heading(
      "Pages",
      "Search by title or address. Open a page to see its topics, where its visitors go, and what to fix.",
    ),
    el("section.card", table),
    unnamedNote(),
    leftOut("pages", "pages", "pages.csv"),
  ];
}

/** A pasted address, as the report writes it: without the site's own host. */
function asWritten(text) {
  const url = text.trim().replace(/#.*/, "");
  const path = url.replace(/^https?:\/\/[^/]+/i, "");
  if (path === url || namedPages[0]?.url.startsWith("http")) return text;
  try {
    return decodeURI(path) || "/";
  } catch {
    return path;
  }
}

/** A link to the page on the web, where its host is known. */
function liveLink(page) {
  const isWhole = /^https?:\/\//.test(page.url);
  const host = summary.hosts?.length === 1 && page.url.startsWith("/") && summary.hosts[0];
  if (!isWhole && !host) return el("bdi", page.url);
  return el(
    "a",
    { href: isWhole ? page.url : `https://${host}${page.url}`, target: "_blank" },
    el("bdi", page.url),
    " ↗",
  );
}

function pageView({ url }) {
  const page = pageByUrl.get(url);
  if (!page) return heading("No such page", "It is not in this report. Try the search box.");
  const ownFindings = findings.filter((finding) => concerns(finding, page));
  const ownLinks = ["source", "target"].flatMap((end) =>
    missingLinks.filter((link) => link[end] === page).slice(0, 5),
  );
  const alike = related.filter((row) => row.page === page).map((row) => row.target);
  const editions = namedPages.filter((other) => other.original === page.original && other !== page);
  const map = siteMap({ size: "small", picked: (other) => other.topic === page.topic, pinned: page });
  return [
    heading(el("bdi", page.title), null, liveLink(page)),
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
      listCard("Related pages", null, alike, pageList),
      listCard("Copies and other editions", null, editions.slice(0, 12), pageList),
    ),
    page.views > 0 && el("div.columns", stepsIn(page), stepsOut(page)),
    page.views > 0 && leftOut("steps", "steps between its pages"),
    ownFindings.length + ownLinks.length > 0 && card("What to fix", null, fixList(ownFindings, ownLinks)),
  ];
}

function membershipBars(page) {
  if (!page.topic)
    return note("It is in no one topic: it serves the whole site, or too little is known of it.");
  const shares = [
    { topic: page.topic, share: page.membership },
    ...sideMemberships.filter((row) => row.page === page),
  ];
  const bar = ({ topic, share }) => ({
    label: topicLink(topic, { dotted: false }),
    value: share,
    text: percent(share),
    group: topic,
  });
  return bars(shares.map(bar), { full: 1 });
}

function stepBars(page, here, there, outside) {
  const clicks = steps
    .filter((step) => step[here] === page)
    .map((step) => ({
      label: step[there] ? pageLink(step[there]) : "Pages not named in this report",
      value: step.clicks,
      group: step[there]?.topic ?? {},
    }));
  const rows = [...outside.map(([label, value]) => ({ label, value, group: {} })), ...clicks];
  return bars(
    ranked(rows, (row) => row.value),
    { most: 10 },
  );
}

function stepsIn(page) {
  const outside = [
    ["Search engines", page.search_entrances],
    [hasSearch ? "Other sites, or directly" : "Outside the site", page.entrances - page.search_entrances],
  ];
  return card("Where visitors come from", null, stepBars(page, "target", "source", outside));
}

const stepsOut = (page) =>
  card("Where they go next", null, stepBars(page, "source", "target", [["Left the site", page.exits]]));
