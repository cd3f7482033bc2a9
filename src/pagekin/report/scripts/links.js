// Missing links, each with the sentence that could hold it.

const targetUrl = ({ target, fragment }) => (fragment ? `${target.url}#${fragment}` : target.url);
const linkInWords = (row) => `Missing link: ${readable(row.source.url)} → ${readable(targetUrl(row))}`;
const linkButton = (row) => dismissButton(row.id, linkInWords(row));

/** The sentence, with the words to link marked. Where the page has none, words to add. */
function wording({ source, anchor, context }) {
  if (!context)
    return anchor && isTitled(source) && el("div", "Suggested wording: “", el("bdi", anchor), "”.");
  const splits = context
    .split(anchor)
    .map((_, index, parts) => [parts.slice(0, index).join(anchor), parts.slice(index).join(anchor)])
    .slice(1);
  if (splits.length === 0) return el("blockquote", el("bdi", context));
  // The words may also lie inside a longer one.
  const isWhole = ([before, after]) => !/[\p{L}\p{N}]$/u.test(before) && !/^[\p{L}\p{N}]/u.test(after);
  const [before, after] = splits.find(isWhole) ?? splits[0];
  return el("blockquote", el("bdi", before, el("mark", anchor), after));
}

/** A missing link as a row of a work list. `here`: optionally, a page that the list has named already. */
function linkRow(row, here) {
  const section = row.fragment && [" ", el("code", `#${row.fragment}`)];
  const body = el(
    "div",
    row.source !== here &&
      el(
        "div.lead",
        el("span.subject", pageAndUrl(row.source)),
        !here && el("span.chip", kindName("missing_link")),
      ),
    (row.target !== here || section) && el("div.fault", "Link to ", pageLink(row.target), section),
    wording(row),
    el("div.evidence", row.reason),
  );
  return workRow(row, body, linkButton(row));
}

function linksView({ on }) {
  const page = on && findPage(on);
  const rows = inSight(missingLinks).filter((row) => !page || row.source === page);
  const onlyHere = ({ source }) =>
    !page &&
    el(
      "a.narrow.on-screen",
      { href: address("links", { on: source.url }), "aria-label": `Only this page: ${source.title}` },
      "Only this page",
    );
  const table = () =>
    dataTable({
      name: "missing-links",
      noun: ["link", "links"],
      rows,
      texts: (row) => [row.context ?? row.anchor],
      urls: (row) => [row.source.url, targetUrl(row)],
      facets: [!page && topicFacet((row) => row.source.topic)],
      record: (row) => ({
        id: row.id,
        source: row.source.url,
        target: row.target.url,
        ...fields(row, "fragment", "score", "anchor", "context", "reason"),
        source_title: row.source.title,
        target_title: row.target.title,
      }),
      columns: [
        {
          name: "On",
          value: (row) => row.source.title,
          cell: (row) => [pageAndUrl(row.source), el("div", onlyHere(row))],
          style: "page",
        },
        {
          name: "Link to",
          value: (row) => row.target.title,
          cell: (row) => [pageLink(row.target), el("bdi.url", readable(targetUrl(row)))],
          style: "page",
        },
        {
          name: "Where and why",
          value: (row) => row.reason,
          cell: (row) => [wording(row), note(row.reason)],
          style: "prose",
        },
        numberColumn(
          "Score",
          (row) => row.score,
          (score) => (score >= 10 ? number(score) : score.toPrecision(2)),
        ),
        { name: "Dismiss", cell: linkButton, style: "action" },
      ],
    });
  const lede = page
    ? ["Those on ", pageLink(page), ". ", link(address("links"), "Show every page's"), "."]
    : "Links that the site lacks and readers would follow, the most useful first.";
  const nothing = summary.supplied_pages
    ? "No link is clearly missing."
    : "Finding missing links needs the site's pages as well as its log.";
  return [
    heading("Missing links", lede),
    on &&
      !page &&
      el("p.warning", `This address asks for the page “${on}”, which is not in this report. All are shown.`),
    el("div.notes", leftOut("links"), dismissedNote("links")),
    el("section.card", rows.length ? table() : emptyList("links", nothing)),
  ];
}
