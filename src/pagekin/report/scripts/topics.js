// The list of topics, and the view of one.

const SHARED_FROM = 0.2; // the share at which a page is worth calling shared: a judgement
const FOCUS_MARGIN = 1.25; // how far from the median a topic's entropy is worth a word: a judgement
const FOCUS_MEANING =
  "Whether a topic's pages keep to one subject (tight) or range over several (broad), next to this site's other topics.";

const middleEntropy = topics.map((topic) => topic.entropy).sort((a, b) => a - b)[
  Math.floor(topics.length / 2)
];

function focus(topic) {
  if (topic.entropy == null || !middleEntropy) return "–";
  const ratio = topic.entropy / middleEntropy;
  return ratio < 1 / FOCUS_MARGIN ? "Tight" : ratio > FOCUS_MARGIN ? "Broad" : "Average";
}

const fromSearch = (item) => (item.entrances ? item.search_entrances / item.entrances : null);
const whyUnplaced = (code) =>
  DATA.why_unplaced[code] ?? "A page that serves the whole site, or of which too little is known.";

function topicsView() {
  if (topics.length === 0) return heading("Topics", "There was too little evidence to group any pages.");
  const table = dataTable({
    name: "topics",
    noun: ["topic", "topics"],
    rows: topicsAndNone,
    counts: (topic) => topic !== NO_TOPIC,
    texts: (topic) => [...topic.keywords, focus(topic)],
    record: (topic) => fields(topic, "cluster", "label", "pages", "views", "sessions", "entropy", "keywords"),
    columns: [
      {
        name: "Topic",
        value: (topic) => topic.label,
        cell: (topic) => [
          el(
            "div.row",
            el("div", el("strong", topicLink(topic)), el("bdi.url", topic.keywords.join(", "))),
            renameButton(topic),
          ),
        ],
        style: "prose",
      },
      numberColumn("Pages", (topic) => topic.pages),
      hasLog && numberColumn("Views", (topic) => topic.views),
      hasLog && numberColumn("Visits for it", (topic) => topic.sessions),
      hasSearch && numberColumn("From search", fromSearch, percent),
      flows.length > 0 && numberColumn("Clicks that stay", (topic) => topic.staying, percent),
      { ...numberColumn("Focus", (topic) => -(topic.entropy ?? Infinity)), cell: focus },
    ],
  });
  const meanings = [
    hasLog && ["Visits for it", "Those that were mainly about the topic."],
    hasSearch && ["From search", "Of the visits that began in it, the share from a search engine."],
    flows.length > 0 && [
      "Clicks that stay",
      "Of the clicks on its pages, the share that led to another of them.",
    ],
    ["Focus", FOCUS_MEANING],
  ];
  return [
    heading("Topics", "Groups of pages that belong together, whichever section of the site they are in."),
    note(meanings.filter(Boolean).map((pair) => [defined(pair), " "])),
    el("section.card", table),
    flowsCard(),
  ];
}

function topicView({ id }) {
  const topic = topicById.get(Number(id)) ?? topicById.get(id);
  if (!topic) return heading("No such topic", "This link may have been made for another report.");
  const isMember = (page) => page.topic === topic;
  const members = namedPages.filter(isMember);
  const broader = coarseById.get(topic.coarse);
  const kicker = topic !== NO_TOPIC && [
    dot(topic),
    `Topic ${topic.cluster}`,
    broader?.pages > topic.pages && [", part of “", el("bdi", broader.label), "”"],
  ];
  const ownFindings = inSight(findings).filter((finding) => pageByUrl.get(toEdit(finding))?.topic === topic);
  return [
    heading(el("bdi", topic.label), null, kicker),
    topic !== NO_TOPIC && el("div.controls", chips(topic.keywords), renameButton(topic)),
    definitions("figures", [
      tally(topic.pages, "page"),
      hasLog && tally(topic.views, "view", `, ${percent(topic.views / summary.views)} of all`),
      hasLog && tally(topic.sessions, "visit", topic === NO_TOPIC ? " for no topic" : " mainly for it"),
      hasSearch && topic.entrances > 0 && ["of arrivals came from search", percent(fromSearch(topic))],
      topic.clicks > 0 && [`of its ${count(topic.clicks, "click")} stayed in it`, percent(topic.staying)],
      topic.entropy != null && ["focus", focus(topic)],
    ]),
    topic.entropy != null && note(defined(["Focus", FOCUS_MEANING])),
    members.length === 0 &&
      el(
        "p.warning",
        "None of its pages is named here, in case they are private. ",
        DATA.unnamed.why,
        " They are in pages.csv.",
      ),
    el(
      "div.columns",
      topic === NO_TOPIC ? unplacedCard() : members.length > 0 && typicalCard(topic, members),
      card("On the map", null, siteMap({ size: "small", picked: isMember }), zoomLink({ at: topic.cluster })),
      members.length > 0 &&
        card("Where its pages are kept", "Pages in each section of the site.", sectionBars(topic)),
    ),
    el("div.columns", topicTraffic(topic, members)),
    el("div.columns", topicFlows(topic)),
    el("div.columns", sharedPages(topic), finerTopics(topic)),
    listCard("Fixes in this topic", null, ownFindings, (some) =>
      workList(byCause(some), causeRow, { first: FEW }),
    ),
  ];
}

const everyPageLink = (topic) =>
  el("p.on-screen", link(address("pages", { only: topic.cluster }), "List the pages"));

function typicalCard(topic, members) {
  const typical = topic.typical.length > 0 ? topic.typical.map((row) => pages[row]) : members;
  return card("Typical pages", null, plainList(typical.slice(0, FEW).map(pageAndUrl)), everyPageLink(topic));
}

function unplacedCard() {
  const rows = NO_TOPIC.reasons.map(({ unplaced, pages }) => ({
    label: whyUnplaced(unplaced),
    value: pages,
  }));
  return card("Why they are in none", "Pages for each reason.", bars(rows), everyPageLink(NO_TOPIC));
}

function sectionBars(topic) {
  const own = rowsOf("sections").filter((row) => topicOf(row.cluster) === topic);
  const rows = own.map((row) => ({
    label: el("bdi", readable(row.section || "/")),
    value: row.pages,
    group: topic,
  }));
  return bars(withRest(rows, topic.pages, "Elsewhere"));
}

function topicTraffic(topic, members) {
  const busiest = (title, about, field) =>
    listCard(title, about, ranked(members, (page) => page[field]).slice(0, FEW), (some) =>
      bars(
        withRest(
          some.map((page) => pageBar(page, page[field])),
          topic[field],
          "Its other pages",
        ),
      ),
    );
  return [
    busiest("Most read", `${count(topic.views, "view")} in all.`, "views"),
    busiest("Where visitors arrive", `${count(topic.entrances, "visit")} began here.`, "entrances"),
    busiest("Where they leave the site", `${count(topic.exits, "visit")} ended here.`, "exits"),
  ];
}

function topicFlows(topic) {
  function side(title, way, here, there) {
    const own = crossings.filter((flow) => flow[here] === topic);
    const rows = own.map((flow) => topicBar(flow[there], flow.clicks));
    return listCard(title, `${count(clicksOf(own), "click")} led ${way}.`, rows, (some) =>
      bars(some, { most: FEW }),
    );
  }
  return [
    side("Topics that visitors come from", "in", "target", "source"),
    side("Topics that they go on to", "out", "source", "target"),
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
  return listCard("Pages shared with other topics", null, shared, (some) => shortList("shared", some, line));
}

function finerTopics(topic) {
  const parts = ranked(
    [...fineById.values()].filter((part) => part.parent === topic.cluster),
    (part) => part.pages,
  );
  const onMap = (part) => link(address("map", { level: "fine", at: part.cluster }), el("bdi", part.label));
  const rows = parts.map((part) => ({ label: onMap(part), value: part.pages, group: topic }));
  return (
    parts.length > 1 &&
    card(
      "Finer topics within it",
      "Pages in each.",
      bars(withRest(rows, topic.pages, "In none of them"), { most: 8 }),
    )
  );
}
