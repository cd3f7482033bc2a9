// How far to trust the report: what went in, what was set aside, and what is not shown.

const warnings = () => (summary.warnings ?? []).map((warning) => el("p.warning", warning));

const droppedLines = ranked(Object.entries(summary.dropped ?? {}), ([, lines]) => lines);

function sourceFacts() {
  return definitions("facts", [
    ["Period", hasLog && summary.period?.start ? period(summary.period) : "No log was given"],
    ["Pages read", summary.supplied_pages ? number(summary.supplied_pages) : "None were given"],
    summary.matched != null && ["Views matched to those pages", percent(summary.matched)],
    DATA.copies > 0 && ["Copies and other editions", number(DATA.copies)],
    DATA.unplaced > 0 && ["Pages in no topic", number(DATA.unplaced)],
  ]);
}

function lineBars(most) {
  const kept = { label: "Page views by people (used)", value: summary.views, group: { colour: "--c0" } };
  const dropped = droppedLines.map(([reason, value]) => ({
    label: SET_ASIDE[reason] ?? sentenceCase(reason),
    value,
    group: {},
  }));
  return bars([kept, ...dropped], { most, full: summary.lines });
}

function unnamedNote() {
  if (DATA.unnamed.pages === 0) return null;
  return note(
    `${count(DATA.unnamed.pages, "page is", "pages are")} counted but not named here, in case they are private: `,
    `each had under ${DATA.unnamed.visitors} visitors, and is not known to be a public page. They are in pages.csv.`,
  );
}

function omissions() {
  return [
    unnamedNote(),
    leftOut("pages", "pages", "pages.csv"),
    leftOut("steps", "steps between its pages"),
    leftOut("related", "related pages", "related.json"),
    leftOut("memberships", "shares in a second topic", "memberships.csv"),
    leftOut("flows", "flows between topics"),
    leftOut("links", "suggested links", "links.csv"),
    leftOut("advice", "fixes", "advice.csv"),
    leftOut("changes", "changes"),
  ].filter(Boolean);
}

function trustCard() {
  return card(
    "How far to trust this",
    null,
    sourceFacts(),
    hasLog && [el("h3", `The log's ${count(summary.lines, "line")}`), lineBars(5)],
    unnamedNote(),
    leftOut("pages", "pages", "pages.csv"),
    el("p.on-screen", el("a", { href: address("data") }, "More about the data")),
  );
}

const GLOSSARY = [
  [
    "Topic",
    "Pages that belong together, by their text, their links and the paths of visitors. The CSV files call it a cluster.",
  ],
  [
    "Visit",
    "One visitor's page views, until a long pause. A visitor is one address and browser, so not quite a person.",
  ],
  ["Arrivals and exits", "The visits that began, and those that ended, on a page."],
  [
    "Share",
    "How much of a page belongs to a topic. A page can be in several. The CSV files call it membership.",
  ],
  ["Score", "Of a missing link: its priority among the others. It is not a count of visits."],
  [
    "Focus",
    "How much a topic's pages keep to the same subject, next to the site's other topics. It comes from their entropy.",
  ],
];

function dataView() {
  const crawlerBars = (bots) =>
    bars(
      bots.map(({ bot, hits, failed }) => ({
        label: el("bdi", bot),
        value: hits,
        text: number(hits) + (failed ? ` (${number(failed)} failed)` : ""),
      })),
      { most: 8 },
    );
  const parameters = ranked(Object.entries(DATA.parameters), ([, urls]) => urls);
  const parameterBars = (some) =>
    bars(
      some.map(([name, value]) => ({ label: el("code", name), value })),
      { most: 8 },
    );
  const glossary = GLOSSARY.map(([term, meaning]) => [el("strong", `${term}. `), meaning]);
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
      listCard(
        "Crawlers",
        "Requests, by the name that each gave. None counts as a view.",
        rowsOf("crawlers"),
        crawlerBars,
      ),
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
      card("Words used", null, plainList(glossary)),
    ),
  ];
}
