// How far to trust the report: what went in, what was set aside, and what is not shown.

const warnings = () => (summary.warnings ?? []).map((warning) => el("p.warning", warning));

const PLAIN = { colour: "--c0" }; // for bars that belong to no topic
const droppedLines = ranked(Object.entries(summary.dropped ?? {}), ([, lines]) => lines);

function sourceFacts() {
  return definitions("facts", [
    ["Period", hasLog && summary.period?.start ? period(summary.period) : "No log was given"],
    ["Pages read", summary.supplied_pages ? number(summary.supplied_pages) : "None were given"],
    summary.matched != null && ["Views matched to those pages", percent(summary.matched)],
    DATA.copies > 0 && ["Copies and other editions", number(DATA.copies)],
    NO_TOPIC.pages > 0 && ["Pages in no topic", link(topicAddress(NO_TOPIC), number(NO_TOPIC.pages))],
  ]);
}

function lineBars(most) {
  const kept = { label: "Page views by people (used)", value: summary.views, group: PLAIN };
  const dropped = droppedLines.map(([reason, value]) => ({
    label: SET_ASIDE[reason] ?? sentenceCase(reason),
    value,
  }));
  return bars([kept, ...dropped], { most, full: summary.lines });
}

function unnamedNote() {
  if (DATA.unnamed.pages === 0) return null;
  return note(
    `${count(DATA.unnamed.pages, "page is", "pages are")} counted but not named here. `,
    `${DATA.unnamed.why} They are in pages.csv.`,
  );
}

const omissions = () => [unnamedNote(), ...Object.keys(TABLES).map(leftOut), dismissedNote()].filter(Boolean);

function trustCard() {
  return card(
    "How far to trust this",
    null,
    sourceFacts(),
    hasLog && [el("h3", `The log's ${count(summary.lines, "line")}`), lineBars(5)],
    unnamedNote(),
    leftOut("pages"),
    el("p.on-screen", link(address("data"), "More about the data")),
  );
}

const GLOSSARY = [
  [
    "Topic",
    `Pages that belong together, by their text${hasLog ? ", their links and the paths of visitors" : " and their links"}. The CSV files call it a cluster.`,
  ],
  hasLog && [
    "Visit",
    "One visitor's page views, until a long pause. A visitor is one address and browser, so not quite a person.",
  ],
  hasLog && ["Arrivals and exits", "The visits that began, and those that ended, on a page."],
  [
    "Share",
    "How much of a page belongs to a topic. A page can be in several. The CSV files call it membership.",
  ],
  ["Score", "Of a missing link: its priority among the others."],
  ["Focus", `${FOCUS_MEANING} The CSV files give the entropy that it comes from.`],
].filter(Boolean);

function robotsCard() {
  const { hits, failed } = DATA.robots;
  const bar = (row) => ({
    label: [el("bdi", row.bot), row.failed > 0 && el("span.note", ` ${number(row.failed)} failed`)],
    value: row.hits,
    group: PLAIN,
  });
  return listCard(
    "Robots",
    `They made ${count(hits, "request")}, ${percent(hits / summary.lines)} of the log, and ${number(failed)} failed. Each is listed by the name that it gave.`,
    rowsOf("crawlers"),
    (some) => bars(withRest(some.map(bar), hits, "Others"), { most: 8 }),
  );
}

function dataView() {
  const parameters = ranked(Object.entries(DATA.parameters), ([, urls]) => urls);
  const parameterBars = (some) =>
    bars(
      some.map(([name, value]) => ({ label: el("code", name), value, group: PLAIN })),
      { most: 8 },
    );
  return [
    heading("About the data", "What went into this report, what was set aside, and what it does not show."),
    warnings(),
    el(
      "div.columns",
      card("What was read", null, sourceFacts(), uncheckedNotes()),
      hasLog &&
        card(
          `The log's ${count(summary.lines, "line")}`,
          "Each is a page view, or was set aside for a reason.",
          lineBars(20),
        ),
    ),
    el(
      "div.columns",
      robotsCard(),
      listCard(
        "Ignored parts of addresses",
        "Query parameters that name no page, and the URLs that each merged.",
        parameters,
        parameterBars,
      ),
    ),
    el(
      "div.columns",
      listCard("Left out of this file", null, omissions(), plainList),
      card("Words used", null, plainList(GLOSSARY.map(defined))),
    ),
  ];
}
