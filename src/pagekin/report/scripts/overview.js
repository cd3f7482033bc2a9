// The first view: what the site is about, who comes for what, and what to fix first.

const TOPICS_AT_A_GLANCE = 10;

const visitsWithTopic = total(topics, (topic) => topic.sessions ?? 0);
const demand = (topic) =>
  visitsWithTopic ? topic.sessions / summary.sessions : topic.pages / DATA.sizes.pages.all;
const topicsByDemand = ranked(topics, demand);

function siteInWords() {
  const size = count(DATA.sizes.pages.all, "page");
  if (topics.length === 0) return `With ${size}, there was too little evidence to find any topics.`;
  const named = (topic) => el("a", { href: topicAddress(topic) }, el("bdi", topic.label));
  if (topics.length === 1) return [`This site has ${size} and one topic, `, named(topics[0]), "."];
  const [first, second] = topicsByDemand.map((topic) => [named(topic), ` (${percent(demand(topic))})`]);
  return [
    summary.supplied_pages ? `This site's ${size}` : `The ${size} in the log`,
    ` fall into ${count(topics.length, "topic")}. `,
    visitsWithTopic ? "Visitors come most often for " : "The largest is ",
    [first, second && [", followed by ", second], ". "],
    hasSearch && `Search engines bring ${percent(DATA.from_search / summary.sessions)} of visits.`,
  ];
}

function demandCard() {
  const rows = topicsByDemand.map((topic) => ({
    label: topicLink(topic, { dotted: false }),
    value: demand(topic),
    text: visitsWithTopic ? percent(demand(topic)) : number(topic.pages),
    group: topic,
  }));
  const [title, about] = visitsWithTopic
    ? ["What visitors come for", "The share of visits that were mainly about each topic."]
    : ["What the site is about", "Pages in each topic."];
  const every = el("p.on-screen", el("a", { href: address("topics") }, "Compare all topics"));
  return listCard(title, about, rows.slice(0, TOPICS_AT_A_GLANCE), (some) => [bars(some), every]);
}

function firstFixesCard() {
  const sizes = [
    findings.length > 0 && el("a", { href: address("fixes") }, count(DATA.sizes.advice.all, "fix", "fixes")),
    missingLinks.length > 0 &&
      el("a", { href: address("links") }, count(DATA.sizes.links.all, "missing link")),
  ].filter(Boolean);
  if (sizes.length === 0) return card("What to fix first", null, el("p", NOTHING_TO_FIX), uncheckedNotes());
  return card("What to fix first", ["The best of ", listed(sizes), "."], firstFixes(), uncheckedNotes());
}

function overview() {
  const explore = [MAP_KEY, el("span.on-screen", " ", el("a", { href: address("map") }, "Explore the map"))];
  const kicker = ["Site report", hasLog && summary.period?.start && ` · ${period(summary.period)}`];
  return [
    heading(el("bdi", summary.site), siteInWords(), kicker),
    warnings(),
    hasPrevious && el("p", changesInWords()),
    hasLog &&
      definitions("figures", [
        tally(summary.visitors, "visitor"),
        tally(summary.sessions, "visit"),
        tally(summary.views, "page view"),
        ["pages a visit", (summary.views / summary.sessions).toFixed(1)],
      ]),
    topics.length > 0 &&
      el("div.columns.wide-first", card("The site at a glance", explore, siteMap()), demandCard()),
    el("div.columns.wide-first.top", firstFixesCard(), trustCard()),
  ];
}
