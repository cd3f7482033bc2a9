// What to fix: findings and missing links, as short lists and as tables.

const FIRST_FIXES = 10;
const FIRST_LINKS = 2;
const NOTHING_TO_FIX = "The checks that could be made found nothing to fix.";

const isNewFinding = new Set(
  changes.filter((row) => row.what === "advice" && row.change === "new").map((row) => row.item),
);
const newChip = (finding) => isNewFinding.has(finding.id) && [" ", el("span.chip", "new")];
const concerns = (finding, page) => finding.url === page.url || finding.urls?.includes(page.url);

/** Kinds take turns, so that one common fault cannot hide the others. The best missing links follow. */
function firstFixes() {
  const kinds = groupBy(findings, (finding) => finding.kind);
  const turn = (finding) => kinds.get(finding.kind).indexOf(finding);
  const candidates = [...kinds.values()].flatMap((some) => some.slice(0, FIRST_FIXES));
  candidates.sort((a, b) => turn(a) - turn(b) || findings.indexOf(a) - findings.indexOf(b));
  const chosen = candidates.slice(0, FIRST_FIXES - Math.min(FIRST_LINKS, missingLinks.length));
  chosen.sort((a, b) => findings.indexOf(a) - findings.indexOf(b));
  return fixList(chosen, missingLinks.slice(0, FIRST_FIXES - chosen.length));
}

/** A finding's evidence, with each URL in it leading to its page. */
function evidence(finding) {
  const pieces = finding.reason.split(/([,.;:)]*(?:\s+|$))/);
  return pieces.map((piece) => {
    const page = piece.endsWith("/") ? null : pageByUrl.get(piece); // that would be a section
    return page ? el("a", { href: pageAddress(page) }, el("bdi", piece)) : piece;
  });
}

/** What a finding is about: a page, the first of several, or a topic. */
function subjectOf(finding, draw) {
  const topic = pageByUrl.get(finding.url)?.topic;
  if (finding.kind === "scattered" && topic)
    return el("a", { href: topicAddress(topic) }, el("bdi", topic.label));
  return finding.url && urlLink(finding.url, draw);
}

function anchorHint({ source, anchor, reason }) {
  const isKnown = source.title !== source.url; // or else nobody has seen its words
  return anchor && isKnown && ![`"${anchor}"`, `“${anchor}”`].some((quoted) => reason.includes(quoted))
    ? ["Suggested wording: “", el("bdi", anchor), "”."]
    : null;
}

function fixList(someFindings, someLinks) {
  const others = ({ kind, count }) =>
    count > 2 && !["broken_link", "scattered"].includes(kind) && ` and ${number(count - 1)} more`;
  const fromFinding = (finding) => [
    el(
      "div",
      el("strong", kindName(finding.kind)),
      finding.url && ": ",
      subjectOf(finding),
      others(finding),
      newChip(finding),
    ),
    el("div.evidence", evidence(finding), " ", kindRemedy(finding.kind)),
    otherUrls(finding),
  ];
  const fromLink = (link) => [
    el("div", el("strong", "Missing link"), ": from ", pageLink(link.source), " to ", pageLink(link.target)),
    el("div.evidence", link.reason, " ", anchorHint(link)),
  ];
  return el(
    "ol.fixes",
    [...someFindings.map(fromFinding), ...someLinks.map(fromLink)].map((fix) => el("li", fix)),
  );
}

function otherUrls(finding) {
  if (!finding.urls?.some((url) => url !== finding.url && !finding.reason.includes(url))) return null;
  const unlisted = finding.count - finding.urls.length;
  const items = () => [
    ...finding.urls.map((url) => urlLink(url, pageAndUrl)),
    unlisted > 0 && `and ${number(unlisted)} more`,
  ];
  return folded(`List the ${number(finding.count)} pages`, () => plainList(items().filter(Boolean)));
}

function uncheckedNotes() {
  const byNeed = groupBy(Object.entries(summary.unchecked ?? {}), ([, need]) => need);
  return [...byNeed].map(([need, kinds]) =>
    note(`Not checked without ${need}: `, listed(kinds.map(([kind]) => kindPlural(kind))), "."),
  );
}

function fixesView() {
  const table = () =>
    dataTable({
      name: "fixes",
      noun: ["fix", "fixes"],
      rows: findings,
      facet: { all: "Every kind", value: (row) => row.kind, name: (row) => kindName(row.kind) },
      record: ({ id, kind, url, reason, visits, urls }) => ({
        id,
        kind,
        url,
        reason,
        visits,
        urls: urls?.join(" | "),
      }),
      columns: [
        {
          name: "Problem",
          value: (row) => kindName(row.kind),
          cell: (row) => [el("strong", kindName(row.kind)), newChip(row), el("span.url", row.id)],
          style: "short",
        },
        { name: "Where", value: (row) => row.url, cell: (row) => subjectOf(row, pageAndUrl), style: "page" },
        {
          name: "Evidence",
          value: (row) => row.reason,
          cell: (row) => [evidence(row), note(kindRemedy(row.kind)), otherUrls(row)],
          style: "prose",
        },
        hasLog && numberColumn("Visits", (row) => row.visits),
      ],
    });
  const dismissing = note(
    ["To hide a fix from later reports, add the code under its name to ", el("code", 'dismiss = ["…"]')],
    [" in ", el("code", "pagekin.toml"), "."],
  );
  const withheld =
    DATA.unnamed.advice > 0 &&
    note(
      `Left out for naming a page that may be private: ${count(DATA.unnamed.advice, "fix", "fixes")}. See advice.csv.`,
    );
  return [
    heading("Fixes", `What gets in visitors' way${hasLog ? ", with the most visits affected first" : ""}.`),
    el("section.card", findings.length ? table() : el("p", NOTHING_TO_FIX)),
    el(
      "div.heading",
      uncheckedNotes(),
      leftOut("advice", "fixes", "advice.csv"),
      withheld,
      findings.length > 0 && dismissing,
    ),
  ];
}

function linksView() {
  const end = (name, side) => ({
    name,
    value: (row) => row[side].title,
    cell: (row) => pageAndUrl(row[side]),
    style: "page",
  });
  const table = () =>
    dataTable({
      name: "missing-links",
      noun: ["link", "links"],
      rows: missingLinks,
      facet: {
        all: "Every topic",
        value: (row) => row.source.cluster,
        name: (row) => row.source.topic?.label ?? "No topic",
      },
      record: ({ source, target, score, anchor, reason }) => ({
        source: source.url,
        target: target.url,
        score,
        anchor,
        reason,
        source_title: source.title,
        target_title: target.title,
      }),
      columns: [
        end("On", "source"),
        end("Link to", "target"),
        {
          name: "Evidence",
          value: (row) => row.reason,
          cell: (row) => [row.reason, note(anchorHint(row))],
          style: "prose",
        },
        numberColumn(
          "Score",
          (row) => row.score,
          (score) => (score >= 10 ? number(score) : score.toPrecision(2)),
        ),
      ],
    });
  const nothing = summary.supplied_pages
    ? "No link is clearly missing."
    : "Finding missing links needs the site's pages as well as its log.";
  return [
    heading("Missing links", "Links that the site lacks and readers would follow, the most useful first."),
    el("section.card", missingLinks.length ? table() : el("p", nothing)),
    leftOut("links", "suggested links", "links.csv"),
  ];
}
