// What to fix: a work list of findings, grouped by cause or by the page to edit.

const ROWS_OF_GROUP = 3; // until the reader asks for more

const newFindings = new Set(
  changes.filter((row) => row.what === "advice" && row.change === "new").map((row) => row.item),
);

const toEdit = (finding) => finding.source ?? finding.url;
const urlsOf = (finding) => [finding.source, finding.url, finding.fix, ...finding.urls].filter(Boolean);
const concerns = (finding, page) => [finding.source, finding.url, ...finding.urls].includes(page.url);
const titleOf = (url) => pageByUrl.get(url)?.title ?? readable(url);
const byCause = (some) => [...groupBy(some, (finding) => finding.cause).values()];

const findingInWords = (finding) =>
  `${kindName(finding.kind)}: ${[...new Set([toEdit(finding), finding.url])].map(readable).join(" → ")}`;

/** What several findings with one cause have in common. Null for a single one. */
const causeInWords = ([first, second]) => (second ? `${number(first.cause_size)} ${first.cause_text}` : null);

/** A finding's reason, with each URL in it leading to its page. */
function evidence({ reason, urls }) {
  return reason.split(/([,.;:)]*(?:\s+|$))/).map((piece) => {
    const isSection = piece.endsWith("/") && !urls.includes(piece);
    const page = !isSection && pageByUrl.get(piece);
    return page ? link(pageAddress(page), el("bdi", readable(piece))) : piece;
  });
}

/** What a finding is about: the page to edit, or a topic. */
function subjectOf(finding) {
  const page = pageByUrl.get(toEdit(finding));
  const isTopic = page && finding.kind === "scattered";
  return el(
    "span.subject",
    isTopic
      ? link(topicAddress(page.topic), el("bdi", page.topic.label))
      : urlLink(toEdit(finding), pageAndUrl),
  );
}

/** A bad link's words and where it leads, as far as its cause, if that is `said`, does not tell. */
function faultOf({ source, url, text, cause_text }, said) {
  if (!source || source === url) return null;
  const [path, fragment] = url.split("#");
  const untold = said && cause_text?.includes(path) ? fragment && `#${fragment}` : url;
  return el(
    "span",
    text && ["“", el("bdi", text), "”", untold && " → "],
    untold && el("code", readable(untold)),
  );
}

function likelyFix({ source, url, fix }) {
  if (!fix) return null;
  const [path, fragment] = fix.split("#");
  const shown = el("code", readable(fragment && url.startsWith(`${path}#`) ? `#${fragment}` : fix));
  const page = pageByUrl.get(path);
  return el(
    "div.fault",
    source ? "Likely fix: " : "Redirect it to ",
    page ? link(pageAddress(page), shown) : shown,
  );
}

const kindChip = (finding) => el("span.chip", kindName(finding.kind));
const workRow = (row, ...children) => el(dismissalOf(row) ? "li.row.dismissed" : "li.row", children);

function visitorsOf(some) {
  const visitors = total(some, (finding) => finding.visits);
  return visitors > 0 && el("span.note", count(visitors, "visitor"));
}

/** One finding. `under` is what the heading above it names, if there is one: its "cause" or its "page". */
function findingRow(finding, under) {
  const fault = faultOf(finding, under === "cause");
  const remedy = under !== "cause" && !finding.fix && kindRemedy(finding.kind);
  const why = () => el("div.evidence", evidence(finding), " ", remedy);
  const isBrief = under && fault; // the evidence for bad links is much alike, so a list of them folds it away
  const others = finding.urls.filter((url) => url !== finding.source);
  const listOthers = () => shortList(finding.id, others, (url) => urlLink(url, pageAndUrl));
  const body = el(
    "div",
    el(
      "div.lead",
      under !== "page" && subjectOf(finding),
      under !== "cause" && kindChip(finding),
      newFindings.has(finding.id) && el("span.chip.new", "New"),
      fault,
      visitorsOf([finding]),
      isBrief && foldedAway("Details", why),
    ),
    likelyFix(finding),
    !isBrief && why(),
    others.some((url) => !finding.reason.includes(url)) &&
      foldedAway(count(others.length, "other page"), listOthers),
  );
  return workRow(finding, body, dismissButton(dismissalOf(finding) ?? finding.id, findingInWords(finding)));
}

function findingGroup(some, header, { under, ...paging }) {
  const list = el("ul.faults");
  return el(
    "li",
    header,
    list,
    paged(list, some, (finding) => findingRow(finding, under), paging),
  );
}

const causeButton = (some) => dismissButton(some[0].cause, causeInWords(some), "Dismiss all");

function causeGroup(some, rows) {
  const [first] = some;
  if (some.length === 1) return findingRow(first);
  const listedHere = some.length < first.cause_size && `${number(some.length)} of them are listed here. `;
  const words = el(
    "div",
    el("div.lead", el("strong", el("bdi", causeInWords(some))), kindChip(first), visitorsOf(some)),
    el("div.evidence", listedHere, kindRemedy(first.kind)),
  );
  return findingGroup(some, el("div.row", words, causeButton(some)), {
    under: "cause",
    key: first.cause,
    first: rows,
  });
}

/** A cause in one row, by the first page to edit. */
function causeRow(some) {
  const [first] = some;
  if (some.length === 1) return findingRow(first);
  const rest = link(address("fixes", { q: first.cause }), "See\u00a0all");
  const body = el(
    "div",
    el("div.lead", subjectOf(first), kindChip(first), faultOf(first, true), visitorsOf(some)),
    likelyFix(first),
    el("div.evidence", el("bdi", causeInWords(some)), ". ", rest),
  );
  return workRow({ id: first.cause }, body, causeButton(some));
}

function pageGroup(some, rows) {
  if (some.length === 1) return findingRow(some[0]);
  const url = toEdit(some[0]);
  const size = el("span.note", count(stillOpen(some).length, "fix", "fixes"));
  const header = el("div.lead", el("span.subject", urlLink(url, pageAndUrl)), size);
  return findingGroup(some, header, { under: "page", key: url, first: rows });
}

function byPage(some) {
  const visitors = memoized((group) => total(group, (finding) => finding.visits));
  return [...groupBy(some, toEdit).values()].sort((a, b) => visitors(b) - visitors(a) || b.length - a.length);
}

const GROUPINGS = {
  cause: { name: "By cause", group: byCause, draw: causeGroup },
  page: { name: "By page", group: byPage, draw: pageGroup },
};

function groupedList(some, { group, draw }) {
  const groups = group(some);
  return workList(groups, (one) => draw(one, groups.length > 1 ? ROWS_OF_GROUP : ROWS_AT_ONCE));
}

function workList(items, draw, paging) {
  const list = el("ul.fixes");
  return [list, paged(list, items, draw, { key: "fixes", ...paging })];
}

function uncheckedNotes() {
  const byNeed = groupBy(Object.entries(summary.unchecked ?? {}), ([, need]) => need);
  return [...byNeed].map(([need, kinds]) =>
    note(`Not checked without ${need}: `, listed(kinds.map(([kind]) => kindPlural(kind))), "."),
  );
}

/** How much pagekin.toml dismissed: of the table "advice" or "links", or of both. */
function dismissedNote(table) {
  const isWanted = (kind) => !table || (kind === "missing_link") === (table === "links");
  const kinds = ranked(Object.entries(summary.dismissed ?? {}), ([kind, rows]) => isWanted(kind) && rows);
  const phrases = kinds.map(([kind, rows]) => `${kindPlural(kind)} (${number(rows)})`);
  return kinds.length > 0 && note("Dismissed in pagekin.toml, and not shown: ", listed(phrases), ".");
}

/** What an empty list says. It claims that nothing was found only if nothing was withheld or dismissed. */
function emptyList(table, nothingFound = "The checks that could be made found nothing to fix.") {
  const wasFound = DATA.sizes[table].all > 0 || dismissedNote(table);
  return el("p", wasFound ? "There is nothing left to show here." : nothingFound);
}

function fixesView({ by }) {
  const grouping = by === "page" ? GROUPINGS.page : GROUPINGS.cause;
  const groupingButton = ([key, one]) => {
    const onclick = () => (remember({ by: key }), redraw());
    return el("button", { onclick, "aria-pressed": one === grouping }, one.name);
  };
  const rows = inSight(findings);
  const list = () =>
    listing({
      name: "fixes",
      noun: ["fix", "fixes"],
      rows,
      draw: (some) => groupedList(some, grouping),
      texts: (row) => [
        ...[kindName(row.kind), titleOf(toEdit(row)), row.text, row.reason, row.cause_text],
        row.kind === "scattered" ? pageByUrl.get(row.url)?.topic.label : "",
      ],
      urls: urlsOf,
      facets: [
        {
          option: "only",
          label: "Kind",
          all: "Every kind",
          value: (row) => row.kind,
          name: (row) => kindName(row.kind),
        },
      ],
      controls: Object.entries(GROUPINGS).map(groupingButton),
      record: (row) => ({
        ...fields(row, "id", "kind", "source", "text", "url", "fix", "reason", "visits", "cause"),
        urls: [row.url, ...row.urls],
      }),
    });
  const toRedirect = link(address("redirects"), count(redirects.length, "dead address", "dead addresses"));
  return [
    heading("Fixes", [
      `The pages to edit, and why${hasLog ? ", with the most visitors affected first" : ""}.`,
      redirects.length > 0 && [" A redirect would mend ", toRedirect, "."],
    ]),
    el("div.notes", leftOut("advice"), dismissedNote("advice"), uncheckedNotes()),
    el("section.card", findings.length ? list() : emptyList("advice")),
  ];
}

function redirectsView() {
  const table = dataTable({
    name: "redirects",
    noun: ["redirect", "redirects"],
    rows: redirects,
    urls: (row) => [row.url, row.fix],
    record: (row) => row,
    columns: [
      { name: "From", value: (row) => readable(row.url), style: "page" },
      {
        name: "To",
        value: (row) => titleOf(row.fix),
        cell: (row) => urlLink(row.fix, pageAndUrl),
        style: "page",
      },
      { name: "Evidence", value: (row) => capitalised(row.evidence) },
      numberColumn("Pages that link to it", (row) => row.links),
      hasLog && numberColumn("Visitors", (row) => row.visits),
    ],
  });
  return [
    heading("Redirects", "Dead addresses, each with the page that was probably meant."),
    leftOut("redirects"),
    el("section.card", table),
  ];
}
