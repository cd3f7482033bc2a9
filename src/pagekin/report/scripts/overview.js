// The first view: what the site is about, who comes for what, and what to fix first.

const TOPICS_AT_A_GLANCE = 9; // about as tall as the map beside them
const FIRST_FIXES = 10; // about a screen
const FIRST_LINKS = 2; // of those

const byVisits = total(topics, (topic) => topic.sessions) > 0;
const demand = (topic) => (byVisits ? topic.sessions : topic.pages);
const demandShare = (value) => percent(value / (byVisits ? summary.sessions : DATA.sizes.pages.all));
const topicsByDemand = ranked(topics, demand);

function siteInWords() {
  const size = DATA.sizes.pages.all;
  if (topics.length === 0)
    return `With ${count(size, "page")}, there was too little evidence to find any topics.`;
  const whole = summary.supplied_pages
    ? `this site's ${count(size, "page")}`
    : `the ${count(size, "page")} in the log`;
  const fall = `${size - NO_TOPIC.pages === 1 ? "falls" : "fall"} into ${count(topics.length, "topic")}`;
  const inNone = link(topicAddress(NO_TOPIC), `${number(NO_TOPIC.pages)} into none`);
  const generated = NO_TOPIC.reasons.find((reason) => reason.unplaced === "generated")?.pages ?? 0;
  const byDesign = generated > 1 && `, of which ${number(generated)} are lists and other generated pages`;
  const [first, second] = topicsByDemand.map((topic) => [
    link(topicAddress(topic), el("bdi", topic.label)),
    ` (${demandShare(demand(topic))})`,
  ]);
  return [
    NO_TOPIC.pages > 0
      ? [`Of ${whole}, ${number(size - NO_TOPIC.pages)} ${fall}, and `, inNone, byDesign, ". "]
      : `${capitalised(whole)} ${fall}. `,
    byVisits ? "Visitors come most often for " : "The largest is ",
    [first, second && [", followed by ", second], ". "],
    hasSearch && `Search engines bring ${percent(DATA.from_search / summary.sessions)} of visits.`,
  ];
}

function demandCard() {
  const [shown, others] = [
    topicsByDemand.slice(0, TOPICS_AT_A_GLANCE),
    topicsByDemand.slice(TOPICS_AT_A_GLANCE),
  ];
  const rows = [
    ...shown.map((topic) => topicBar(topic, demand(topic))),
    { label: link(address("topics"), count(others.length, "other topic")), value: total(others, demand) },
    topicBar(NO_TOPIC, demand(NO_TOPIC)),
  ];
  const [reason] = NO_TOPIC.reasons;
  const [title, about] = byVisits
    ? ["What visitors come for", "The share of visits that were mainly about each topic."]
    : ["What the site is about", "Pages in each topic."];
  return card(
    title,
    about,
    bars(
      rows.filter((row) => row.value > 0),
      { format: byVisits ? demandShare : number },
    ),
    reason &&
      note(
        `The commonest reason for no topic (${count(reason.pages, "page")}): `,
        whyUnplaced(reason.unplaced),
      ),
    el("p.on-screen", link(address("topics"), "Compare all topics")),
  );
}

/** Kinds take turns, so that one common fault cannot hide the others. The best missing links follow. */
function firstFixes() {
  const [causes, links] = [byCause(inSight(findings)), inSight(missingLinks)];
  const kinds = [...groupBy(causes.keys(), (index) => causes[index][0].kind).values()];
  const turns = Array.from({ length: FIRST_FIXES }, (_, turn) =>
    kinds.flatMap((indexes) => indexes[turn] ?? []),
  );
  const chosen = turns.flat().slice(0, FIRST_FIXES - Math.min(FIRST_LINKS, links.length));
  const rows = chosen.sort((a, b) => a - b).map((index) => causeRow(causes[index]));
  return el(
    "ol.fixes",
    rows,
    links.slice(0, FIRST_FIXES - rows.length).map((row) => linkRow(row)),
  );
}

function firstFixesCard() {
  const sizes = [
    findings.length > 0 && link(address("fixes"), count(stillOpen(findings).length, "fix", "fixes")),
    missingLinks.length > 0 && link(address("links"), count(stillOpen(missingLinks).length, "missing link")),
  ].filter(Boolean);
  return card(
    "What to fix first",
    sizes.length > 0 && ["The best of ", listed(sizes), "."],
    sizes.length > 0 ? firstFixes() : emptyList("advice"),
    el("div.notes", leftOut("advice"), leftOut("links"), dismissedNote(), uncheckedNotes()),
  );
}

function overview() {
  const explore = [MAP_KEY, el("span.on-screen", " ", link(address("map"), "Explore the map"))];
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
