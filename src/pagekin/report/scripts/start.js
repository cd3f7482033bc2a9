// Shows the view that the address names.

const VIEWS = new Map([
  ["", { draw: overview, tab: "Overview" }],
  ["map", { draw: mapView, tab: "Map" }],
  ["topics", { draw: topicsView, tab: "Topics" }],
  ["topic", { draw: topicView, under: "topics" }],
  ["pages", { draw: pagesView, tab: "Pages" }],
  ["page", { draw: pageView, under: "pages" }],
  ["fixes", { draw: fixesView, tab: "Fixes" }],
  ["links", { draw: linksView, tab: "Missing links" }],
  ["changes", { draw: changesView, tab: hasPrevious && "Changes" }],
  ["data", { draw: dataView, tab: "Data" }],
]);

const [main, menu, search] = ["main", "nav", "[role=search]"].map((selector) =>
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
  fill(main, draw(options));
  const name = main.querySelector("h1").textContent;
  document.title = draw === overview ? `${name}: site report` : `${name} · ${summary.site}`;
}

// So that Back returns to the place in a long view that a link was followed from.
addEventListener("click", () => history.replaceState({ scrollY }, ""), { capture: true });

addEventListener("hashchange", () => {
  showView();
  main.focus({ preventScroll: true });
  scrollTo(0, history.state?.scrollY ?? 0);
});

search.hidden = false;
search.addEventListener("submit", (event) => {
  event.preventDefault();
  const q = asWritten(search.q.value);
  location.hash = pageByUrl.has(q) ? address("page", { url: q }) : address("pages", { q });
  search.reset();
});

// A canvas keeps the colours that it was painted in.
for (const query of ["print", "(prefers-color-scheme: dark)"])
  matchMedia(query).addEventListener("change", repaintMaps);

showView();
