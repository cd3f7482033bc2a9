// Shows the view that the address names.

const VIEWS = new Map([
  ["", { draw: overview, tab: "Overview" }],
  ["map", { draw: mapView, tab: "Map" }],
  ["topics", { draw: topicsView, tab: "Topics" }],
  ["topic", { draw: topicView, under: "topics" }],
  ["pages", { draw: pagesView, tab: "Pages" }],
  ["page", { draw: pageView, under: "pages" }],
  ["fixes", { draw: fixesView, tab: "Fixes" }],
  ["redirects", { draw: redirectsView, under: "fixes" }],
  ["links", { draw: linksView, tab: "Missing links" }],
  ["changes", { draw: changesView, tab: hasPrevious && "Changes" }],
  ["data", { draw: dataView, tab: "Data" }],
  ["edits", { draw: editsView }],
]);

const [menu, search, editsBar] = ["nav", "[role=search]", ".edits"].map((selector) =>
  document.querySelector(selector),
);

function showView() {
  const { view, options } = currentRoute();
  const { draw, under = view } = VIEWS.get(view) ?? { draw: overview, under: "" };
  const tabs = [...VIEWS].filter(([, { tab }]) => tab);
  fill(
    menu,
    tabs.map(([name, { tab }]) =>
      el("a", { href: address(name), "aria-current": name === under ? "page" : null }, tab),
    ),
  );
  const edits = view !== "edits" && editsInWords();
  fill(editsBar, edits && [`${edits}. `, link(address("edits"), "Review and save")]);
  drawInPlace(() => draw(options));
  const name = main.querySelector("h1").textContent;
  document.title = draw === overview ? `${name}: site report` : `${name} · ${summary.site}`;
}

function showViewAndFocus() {
  showView();
  if (!main.contains(document.activeElement)) main.focus({ preventScroll: true });
}

addEventListener("hashchange", showViewAndFocus);
addEventListener("redraw", showViewAndFocus);

// The same file may be open in another tab.
addEventListener("storage", ({ key }) => {
  if (key !== STORAGE_KEY) return;
  loadEdits();
  showView();
});

search.hidden = false;
search.addEventListener("submit", (event) => {
  event.preventDefault();
  const q = search.q.value;
  const [page, isPasted] = [findPage(q), sameUrlAs(q)];
  const isDead = !page && isPasted && findings.some((finding) => isPasted(finding.url));
  location.hash = page ? pageAddress(page) : address(isDead ? "fixes" : "pages", { q });
  search.reset();
});

// A canvas keeps the colours that it was painted in.
for (const query of ["print", "(prefers-color-scheme: dark)"])
  matchMedia(query).addEventListener("change", repaintMaps);

loadEdits();
saveEdits(); // forgets those that this run has made
showView();
