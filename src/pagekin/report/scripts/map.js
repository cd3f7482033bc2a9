// The map: a dot for each page, coloured by its group and sized by its views.

const MAP_KEY = `Each dot is a page, and similar pages lie together.${hasLog ? " Bigger dots get more views." : ""}`;

/** size: "large" can be zoomed. picked(page): fade the rest. pinned: a page to ring. subjects: what to zoom to. */
function siteMap({ level = LEVELS.topic, size = "medium", picked, pinned, subjects = dots } = {}) {
  const canvas = el("canvas", { role: "img", "aria-label": `Map of the site. ${MAP_KEY}` });
  const tip = el("div.tip", { hidden: "" });
  const scene = { level, size, picked, pinned, groups: groupsAt(level), labels: [], hovered: null };
  scene.layers = groupBy(dots, (page) =>
    !picked || picked(page) ? (level.groupOf(page)?.colour ?? "--unplaced") : "--faded",
  );

  let frame;
  const camera = new Camera(canvas, () => {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(() => paint(canvas, camera, scene));
  });
  new ResizeObserver(
    () => canvas.isConnected && !matchMedia("print").matches && camera.fit(subjects),
  ).observe(canvas);
  canvas.addEventListener("repaint", () => paint(canvas, camera, scene));
  if (size === "large") {
    canvas.tabIndex = 0;
    canvas.ariaLabel += " Move with the arrow keys, and zoom with plus and minus.";
    camera.listen();
  }

  canvas.addEventListener("pointermove", (event) => {
    const { page, href } = event.buttons ? {} : targetAt(event, camera, scene);
    canvas.classList.toggle("pointing", Boolean(href));
    showTip(tip, page, level, event, camera);
    if (page !== scene.hovered) camera.redraw();
    scene.hovered = page;
  });
  canvas.addEventListener("pointerleave", () => showTip(tip));
  canvas.addEventListener("click", (event) => {
    const { href } = targetAt(event, camera, scene);
    if (href && !event.defaultPrevented) location.hash = href;
  });

  const button = (sign, name, onclick) => el("button", { onclick, title: name, "aria-label": name }, sign);
  const zoom = el(
    "div.zoom",
    button("+", "Zoom in", () => camera.zoom(1.6)),
    button("−", "Zoom out", () => camera.zoom(1 / 1.6)),
    button("↺", "Fit the whole map", () => camera.fit()),
  );
  return el(`div.map.${size}`, canvas, size === "large" && zoom, tip);
}

/** The label or dot under the pointer, and the view that it leads to. */
function targetAt({ offsetX: x, offsetY: y }, camera, scene) {
  const label = scene.labels.find((box) => box.href && overlaps(box, { x, y, width: 0, height: 0 }));
  if (label) return { href: label.href };
  let [page, least] = [undefined, Math.max(8, camera.scale * 0.6) ** 2];
  for (const candidate of dots) {
    const distance = (camera.screenX(candidate) - x) ** 2 + (camera.screenY(candidate) - y) ** 2;
    if (distance < least) [page, least] = [candidate, distance];
  }
  return { page, href: page?.url && pageAddress(page) };
}

function showTip(tip, page, level, event, camera) {
  tip.hidden = !page;
  if (!page) return;
  const group = level.groupOf(page);
  fill(
    tip,
    el("strong", page.title ?? "A page that this report does not name"),
    page.url && el("bdi.url", page.url),
    el("div", dot(group), group?.label ?? "No topic", hasLog && ` · ${count(page.pooledViews, "view")}`),
  );
  const beside = (at, extent, room) =>
    `${Math.max(0, at + 14 + extent > room ? at - 14 - extent : at + 14)}px`;
  tip.style.left = beside(event.offsetX, tip.offsetWidth, camera.width);
  tip.style.top = beside(event.offsetY, tip.offsetHeight, camera.height);
}

const zoomLink = (options) =>
  el("p.on-screen", el("a", { href: address("map", options) }, "See it on the large map"));

function repaintMaps() {
  for (const canvas of document.querySelectorAll("canvas")) canvas.dispatchEvent(new Event("repaint"));
}

function mapView(options) {
  const isDistinct = (level) =>
    level === LEVELS.topic || ![0, topics.length].includes(groupsAt(level).length);
  const levels = Object.entries(LEVELS).filter(([, level]) => isDistinct(level));
  const [holder, legend] = [el("div"), el("ul.legend")];
  const buttons = levels.map(([key, level]) =>
    el(
      "button",
      { onclick: () => choose(key), value: key },
      `${level.name} (${number(groupsAt(level).length)})`,
    ),
  );

  function choose(key) {
    remember({ level: key, at: null, page: null });
    show(key, {});
  }

  function show(key, { at, page }) {
    const level = LEVELS[key];
    const pinned = pageByUrl.get(page);
    const near = pinned ? [pinned] : dots.filter((one) => at && level.groupOf(one)?.cluster === Number(at));
    for (const button of buttons) button.ariaPressed = button.value === key;
    fill(holder, siteMap({ level, size: "large", pinned, subjects: near.length ? near : dots }));
    const size = (pages) => el("span.note", number(pages));
    const entry = (group) => {
      const href = address("map", { level: key, at: group.cluster });
      return el("li", el("a", { href }, dot(group), el("bdi", group.label)), size(group.pages));
    };
    fill(
      legend,
      groupsAt(level).map(entry),
      DATA.unplaced > 0 && el("li", dot(), "No topic", size(DATA.unplaced)),
    );
  }

  show(levels.some(([key]) => key === options.level) ? options.level : "topic", options);
  const help = el("span.note.end", "Drag to move, and zoom in to see titles. Click a dot to open its page.");
  return [
    heading("Map", MAP_KEY),
    el(
      "section.card",
      el("div.controls", levels.length > 1 && buttons, help),
      holder,
      leftOut("pages", "pages", "pages.csv"),
    ),
    card("Key", "With the number of pages in each. Choose one to zoom in on it.", legend),
  ];
}
