// The list of topics, and the view of one.

const FEW = 6; // entries in a short list
const SHARED_FROM = 0.2; // the share at which a page is worth calling shared

const middleEntropy = topics.map((topic) => topic.entropy).sort((a, b) => a - b)[
  Math.floor(topics.length / 2)
];

function focus(topic) {
  if (topic.entropy == null || !middleEntropy) return "–";
  const ratio = topic.entropy / middleEntropy;
  return ratio < 0.8 ? "Tight" : ratio > 1.25 ? "Broad" : "Average";
}

const fromSearch = (item) => (item.entrances ? item.search_entrances / item.entrances : null);
const hasSearch = DATA.from_search > 0;

function topicsView() {
  if (topics.length === 0) return heading("Topics", "There was too little evidence to group any pages.");
  const table = dataTable({
    name: "topics",
    noun: ["topic", "topics"],
    rows: topics,
    record: ({ cluster, label, pages, views, sessions, entropy, keywords }) => ({
      cluster,
      label,
      pages,
      views,
      sessions,
      entropy,
      keywords: keywords.join(" | "),
    }),
    columns: [
      {
        name: "Topic",
        value: (topic) => topic.label,
        cell: (topic) => [
          el("strong", topicLink(topic)),
          el("bdi.url", topic.keywords.filter((word) => !topic.label.includes(word)).join(", ")),
        ],
        style: "prose",
      },
      numberColumn("Pages", (topic) => topic.pages),
      hasLog && numberColumn("Views", (topic) => topic.views),
      hasLog && numberColumn("Visits for it", (topic) => topic.sessions),
      hasSearch && numberColumn("From search", fromSearch, percent),
      flows.length > 0 && numberColumn("Clicks that stay", (topic) => topic.staying, percent),
      { ...numberColumn("Focus", (topic) => -topic.entropy), cell: focus },
    ],
  });
  return [
    heading("Topics", "Groups of pages that belong together, whichever section of the site they are in."),
    el("section.card", table),
    flowsCard(),
  ];
}

function topicView({ id }) {
  const topic = topicById.get(Number(id));
  if (!topic) return heading("No such topic", "This link may have been made for another report.");
  const title = el("bdi", topic.label);
  const members = namedPages.filter((page) => page.topic === topic);
  const broader = coarseById.get(topic.coarse);
  const kicker = [
    dot(topic),
    `Topic ${topic.cluster}`,
    broader?.pages > topic.pages && [", part of “", el("bdi", broader.label), "”"],
  ];
  const everyPage = el("a", { href: address("pages", { only: topic.cluster }) }, "List all its pages");
  const isMember = (page) => page.topic === topic;
  const ownFindings = findings.filter((finding) => pageByUrl.get(finding.url)?.topic === topic).slice(0, FEW);
  return [
    heading(title, null, kicker),
    el("div.heading", chips(topic.keywords), renameForm(topic, title)),
    definitions("figures", [
      tally(topic.pages, "page"),
      hasLog && [`views, ${percent(topic.views / summary.views)} of all`, number(topic.views)],
      hasLog && tally(topic.sessions, "visit", " mainly for it"),
      hasSearch && ["of arrivals came from search", percent(fromSearch(topic))],
      topic.staying != null && ["of its clicks stay in it", percent(topic.staying)],
      topic.entropy != null && [`focus (entropy ${topic.entropy.toPrecision(2)})`, focus(topic)],
    ]),
    el(
      "div.columns",
      card(
        "Typical pages",
        null,
        pageList(topic.typical.slice(0, FEW).map((row) => pages[row])),
        el("p.on-screen", everyPage),
      ),
      card("On the map", null, siteMap({ size: "small", picked: isMember }), zoomLink({ at: topic.cluster })),
      card("Where its pages are kept", "Pages in each section of the site.", sectionBars(topic)),
    ),
    el("div.columns", topicTraffic(topic, members)),
    el("div.columns", topicFlows(topic)),
    el("div.columns", sharedPages(topic), finerTopics(topic)),
    listCard("Fixes in this topic", null, ownFindings, (some) => fixList(some, [])),
  ];
}

function sectionBars(topic) {
  const own = rowsOf("sections").filter((row) => row.cluster === topic.cluster);
  const rows = own.map((row) => ({ label: el("bdi", row.section || "/"), value: row.pages, group: topic }));
  const elsewhere = topic.pages - total(own, (row) => row.pages);
  return bars(elsewhere > 0 ? [...rows, { label: "Elsewhere", value: elsewhere, group: {} }] : rows);
}

function topicTraffic(topic, members) {
  const busiest = (title, about, field) =>
    listCard(title, about, ranked(members, (page) => page[field]).slice(0, FEW), (some) =>
      bars(some.map((page) => ({ label: pageLink(page), value: page[field], group: topic }))),
    );
  return [
    busiest("Most read", `${count(topic.views, "view")} in all.`, "views"),
    busiest("Where visitors arrive", `${count(topic.entrances, "visit")} began in this topic.`, "entrances"),
    busiest("Where they leave the site", `${count(topic.exits, "visit")} ended in this topic.`, "exits"),
  ];
}

function topicFlows(topic) {
  const side = (title, here, there) =>
    listCard(
      title,
      "In clicks.",
      crossings.filter((flow) => flow[here] === topic),
      (some) =>
        bars(
          some.map((flow) => ({
            label: topicLink(flow[there], { dotted: false }),
            value: flow.clicks,
            group: flow[there],
          })),
          { most: FEW },
        ),
    );
  return [
    side("Topics that visitors come from", "target", "source"),
    side("Topics that they go on to", "source", "target"),
  ];
}

function sharedPages(topic) {
  const isShared = (row) =>
    row.share >= SHARED_FROM && !row.page.copy && [row.topic, row.page.topic].includes(topic);
  const shared = ranked(sideMemberships.filter(isShared), (row) => row.share * Math.log(2 + row.page.views));
  const line = ({ page, topic: second, share }) => {
    const [other, theirs] = second === topic ? [page.topic, page.membership] : [second, share];
    return [pageLink(page), el("div.note", `${percent(theirs)} in `, topicLink(other))];
  };
  const rest = shared.slice(FEW, 200);
  return listCard("Pages shared with other topics", null, shared.slice(0, FEW), (some) => [
    plainList(some.map(line)),
    rest.length > 0 && folded(`${number(rest.length)} more`, () => plainList(rest.map(line))),
  ]);
}

function finerTopics(topic) {
  const parts = ranked(
    [...fineById.values()].filter((part) => part.parent === topic.cluster),
    (part) => part.pages,
  );
  const onMap = (part) =>
    el("a", { href: address("map", { level: "fine", at: part.cluster }) }, el("bdi", part.label));
  const rows = parts.map((part) => ({ label: onMap(part), value: part.pages, group: topic }));
  return parts.length > 1 && card("Finer topics within it", "Pages in each.", bars(rows, { most: 8 }));
}
