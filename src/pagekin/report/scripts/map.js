// The map: a dot for each page, coloured by its group and sized by its views.

const MAP_KEY = `Each dot is a page, and similar pages lie together.${hasLog ? " Bigger dots get more views." : ""}`;
const MAP_KEYS =
  "Arrow keys go from dot to dot, and Enter opens one. Shift with an arrow moves the map, and + and − zoom.";
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const PAN_STEP = 60; // pixels
const ZOOM_STEP = 1.5; // of the scale, for each press
const POINTER_REACH = 8; // pixels from a tiny dot within which it is still pointed at

/** size: "large" can be zoomed. picked(page): fade the rest. pinned: a page to ring. subjects: what to zoom to. */
function siteMap({ level = LEVELS.topic, size = "medium", picked, pinned, subjects = dots } = {}) {
  const canvas = el("canvas", { role: "img", "aria-label": `Map of the site. ${MAP_KEY}` });
  const tip = el("div.tip", { role: "status" });
  const scene = { level, size, picked, pinned, groups: groupsAt(level), labels: [], chosen: null };
  scene.layers = groupBy(dots, (page) =>
    !picked || picked(page) ? (level.groupOf(page)?.colour ?? (picked ? "--soft" : "--unplaced")) : "--faded",
  );

  let frame;
  function repaint() {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(() => paint(canvas, camera, scene));
  }

  function choose(page) {
    if (page !== scene.chosen) repaint();
    scene.chosen = page;
    showTip(tip, scene, camera);
  }

  const camera = new Camera(canvas, { subjects, kept: size === "large" ? place : {}, onmove: repaint });
  new ResizeObserver(() => canvas.isConnected && !matchMedia("print").matches && camera.resize()).observe(
    canvas,
  );
  canvas.addEventListener("repaint", () => paint(canvas, camera, scene));
  canvas.addEventListener("pointermove", (event) => {
    const { page, href } = event.buttons ? {} : targetAt(event, camera, scene);
    canvas.classList.toggle("pointing", Boolean(href));
    choose(page);
  });
  for (const type of ["pointerleave", "blur", "wheel"])
    canvas.addEventListener(type, () => choose(null), { passive: true });
  if (size === "large") {
    Object.assign(canvas, { tabIndex: 0, role: "application", ariaLabel: `${canvas.ariaLabel} ${MAP_KEYS}` });
    camera.listen();
    canvas.addEventListener("keydown", (event) => followKey(event, camera, scene, choose));
  }
  canvas.addEventListener("click", (event) => {
    const { href } = targetAt(event, camera, scene);
    if (href && !event.defaultPrevented) location.hash = href;
  });

  const button = (sign, name, onclick) => el("button", { onclick, title: name, "aria-label": name }, sign);
  const zoom = el(
    "div.zoom",
    button("+", "Zoom in", () => camera.zoom(ZOOM_STEP)),
    button("−", "Zoom out", () => camera.zoom(1 / ZOOM_STEP)),
    button("↺", "Fit the whole map", () => camera.showAll()),
  );
  return el(`div.map.${size}`, canvas, size === "large" && [zoom, el("p.keys", MAP_KEYS)], tip);
}

/** The dot with the least `distance`, if that is under `limit`. */
function nearestDot(distance, limit = Infinity) {
  let nearest = null;
  for (const page of dots) if (distance(page) < limit) [nearest, limit] = [page, distance(page)];
  return nearest;
}

/** The label, title or dot under the pointer: its `page`, if it is one, and the `href` that it leads to. */
function targetAt({ offsetX: x, offsetY: y }, camera, scene) {
  const label = scene.labels.find((box) => box.href && overlaps(box, { x, y, width: 0, height: 0 }));
  if (label) return label;
  const distance = (page) => Math.hypot(camera.screenX(page) - x, camera.screenY(page) - y);
  const page = nearestDot(distance, Math.max(POINTER_REACH, camera.scale * 0.6));
  return { page, href: page?.url && pageAddress(page) };
}

/** The next dot in a direction. One off to the side counts as further than one straight ahead. */
function dotBeyond(from, [right, down]) {
  return nearestDot(({ x, y }) => {
    const ahead = (x - from.x) * right + (y - from.y) * down;
    return ahead > 0 ? ahead + 2 * Math.abs((x - from.x) * down + (y - from.y) * right) : Infinity;
  });
}

function followKey(event, camera, scene, choose) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const { key } = event;
  const central = () => nearestDot((page) => Math.hypot(page.x - camera.x, page.y - camera.y));
  let page = scene.chosen ?? dots[place.dot];
  if (key in ARROWS && event.shiftKey) {
    camera.pan(...ARROWS[key].map((sign) => -sign * PAN_STEP));
    page = central();
  } else if (key in ARROWS) {
    page = page && camera.sees(page) ? (dotBeyond(page, ARROWS[key]) ?? page) : central();
    camera.follow(page);
  } else if (["+", "=", "-"].includes(key)) {
    const about = scene.chosen ? [camera.screenX(page), camera.screenY(page)] : [];
    camera.zoom(key === "-" ? 1 / ZOOM_STEP : ZOOM_STEP, ...about);
    page = scene.chosen;
  } else if (key === "0") camera.showAll();
  else if (key === "Escape") page = null;
  else if (key === "Enter" && scene.chosen?.url) location.hash = pageAddress(page);
  else return;
  event.preventDefault();
  place.dot = dots.indexOf(page);
  choose(page);
}

function showTip(tip, { chosen: page, level }, camera) {
  if (!page) return void fill(tip);
  const group = level.groupOf(page);
  fill(
    tip,
    el("strong", page.title ?? "A page that this report does not name"),
    page.url && isTitled(page) && el("bdi.url", readable(page.url)),
    el("div", dot(group), (group ?? NO_TOPIC).label, hasLog && ` · ${count(page.pooledViews, "view")}`),
  );
  const gap = camera.radius(page) + POINTER_REACH;
  const beside = (at, extent, room) =>
    `${Math.max(0, at + gap + extent > room ? at - gap - extent : at + gap)}px`;
  tip.style.left = beside(camera.screenX(page), tip.offsetWidth, camera.width);
  tip.style.top = beside(camera.screenY(page), tip.offsetHeight, camera.height);
}

const zoomLink = (options) => el("p.on-screen", link(address("map", options), "See it on the large map"));

function repaintMaps() {
  for (const canvas of document.querySelectorAll("canvas")) canvas.dispatchEvent(new Event("repaint"));
}

function mapView({ level: wanted, at, page }) {
  const isDistinct = (level) =>
    level === LEVELS.topic || ![0, topics.length].includes(groupsAt(level).length);
  const levels = Object.values(LEVELS).filter(isDistinct);
  const level = levels.find((one) => one.key === wanted) ?? LEVELS.topic;
  const levelButton = (one) => {
    const onclick = () => (remember({ level: one.key, at: null }), redraw());
    return el(
      "button",
      { onclick, "aria-pressed": one === level },
      `${one.name} (${number(groupsAt(one).length)})`,
    );
  };

  const pinned = page && findPage(page);
  const near = pinned
    ? [pinned]
    : dots.filter((one) => String((level.groupOf(one) ?? NO_TOPIC).cluster) === at);
  const entry = (group, pages = group.pages) =>
    el(
      "li",
      link(address("map", { level: level.key, at: group.cluster }), dot(group), el("bdi", group.label)),
      el("span.note", number(pages)),
      level !== LEVELS.topic && el("bdi.url", group.keywords?.slice(0, 3).join(", ")),
    );
  const ungrouped = DATA.sizes.pages.all - total(groupsAt(level), (group) => group.pages);
  const help = el("span.note.end", "Drag to move, and zoom in to see titles. Click a dot to open its page.");
  return [
    heading("Map", MAP_KEY),
    el(
      "section.card",
      el("div.controls", levels.length > 1 && levels.map(levelButton), help),
      siteMap({ level, size: "large", pinned, subjects: near.length ? near : dots }),
      leftOut("pages"),
    ),
    card(
      "Key",
      "With the number of pages in each. Choose one to zoom in on it.",
      el(
        "ul.legend",
        groupsAt(level).map((group) => entry(group)),
        ungrouped > 0 && entry(NO_TOPIC, ungrouped),
      ),
    ),
  ];
}
