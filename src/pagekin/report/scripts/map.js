// The map: a dot for each page, coloured by its group and sized by its views.

const PIXELS_FOR_TITLES = 70; // the distance between dots at which there is room to name them
const LABEL_LENGTH = 30;
const MAP_KEY = `Each dot is a page, and similar pages lie together.${hasLog ? " Bigger dots get more views." : ""}`;

const busyViews = ranked(dots, (page) => page.pooledViews)[Math.floor(dots.length / 100)]?.pooledViews ?? 1;

/** In units of the distance between dots. Area follows views, within limits. */
const dotRadius = (page) => (hasLog ? Math.min(0.19 + 0.33 * Math.sqrt(page.pooledViews / busyViews), 0.8) : 0.36);

/** size: "large" can be zoomed. picked(page): fade the rest. pinned: a page to ring. */
function siteMap({ level = LEVELS.topic, size = "medium", picked, pinned, subjects = dots } = {}) {
  const canvas = el("canvas", { role: "img", "aria-label": `Map of the site. ${MAP_KEY}` });
  const tip = el("div.tip", { hidden: "" });
  const scene = { level, picked, pinned, groups: groupsAt(level), layers: null, labels: [], hovered: null };
  scene.layers = groupBy(dots, (page) => (!picked || picked(page) ? level.groupOf(page)?.colour ?? "--unplaced" : "--line"));

  let frame;
  const camera = new Camera(canvas, subjects, () => {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(() => paint(canvas, camera, scene));
  });
  new ResizeObserver(() => canvas.isConnected && !matchMedia("print").matches && camera.fit()).observe(canvas);
  canvas.addEventListener("repaint", () => paint(canvas, camera, scene));
  if (size === "large") {
    canvas.tabIndex = 0;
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
  const beside = (at, extent, room) => `${Math.max(0, at + 14 + extent > room ? at - 14 - extent : at + 14)}px`;
  tip.style.left = beside(event.offsetX, tip.offsetWidth, camera.width);
  tip.style.top = beside(event.offsetY, tip.offsetHeight, camera.height);
}

function paint(canvas, camera, scene) {
  const density = Math.max(devicePixelRatio, 2); // sharp on paper too
  [canvas.width, canvas.height] = [camera.width * density, camera.height * density];
  const pen = canvas.getContext("2d");
  pen.scale(density, density);
  const style = getComputedStyle(canvas);
  const theme = (name) => style.getPropertyValue(name);
  const circle = (page, extra = 0) => {
    pen.beginPath();
    const radius = Math.max(dotRadius(page) * dotScale(camera), 0.6) + extra;
    pen.arc(camera.screenX(page), camera.screenY(page), radius, 0, 2 * Math.PI);
  };
  const inView = (page) =>
    Math.abs(page.x - camera.x) < camera.width / camera.scale / 2 + 1 &&
    Math.abs(page.y - camera.y) < camera.height / camera.scale / 2 + 1;

  pen.globalAlpha = 0.88;
  for (const [colour, layer] of scene.layers) {
    pen.fillStyle = theme(colour);
    for (const page of layer.filter(inView)) {
      circle(page);
      pen.fill();
    }
  }
  Object.assign(pen, { globalAlpha: 1, lineWidth: 2, strokeStyle: theme("--ink") });
  for (const page of [scene.pinned, scene.hovered].filter(Boolean)) {
    circle(page, 3);
    pen.stroke();
  }
  scene.labels = paintLabels(pen, theme, labelsFor(camera, scene, inView), camera);
}

/** Far in, dots grow more slowly than the gaps between them, to leave room for titles. */
const dotScale = (camera) => Math.min(camera.scale, 30 + camera.scale / 8);

/** What might be written on the map, most wanted first. */
function labelsFor(camera, { groups, level, picked }, inView) {
  if (picked) return [];
  const groupLabels = groups.filter(inView).map((group) => ({
    text: group.label,
    x: camera.screenX(group),
    y: camera.screenY(group),
    isGroup: true,
    href: level === LEVELS.topic && topicAddress(group),
  }));
  if (camera.scale < PIXELS_FOR_TITLES) return groupLabels;
  const titled = dots.filter((page) => page.url && inView(page)).sort((a, b) => b.pooledViews - a.pooledViews);
  const below = (page) => camera.screenY(page) + dotRadius(page) * dotScale(camera) + 9;
  return [...groupLabels, ...titled.map((page) => ({ text: page.title, x: camera.screenX(page), y: below(page) }))];
}

/** Write each label that has room, and return their boxes. */
function paintLabels(pen, theme, labels, camera) {
  const boxes = [];
  const size = camera.width < 500 ? 11 : 13;
  Object.assign(pen, { textAlign: "center", textBaseline: "middle" });
  for (const label of labels) {
    pen.font = `${label.isGroup ? `600 ${size}px` : "11.5px"} ${theme("--sans")}`;
    const letters = [...label.text];
    const text = letters.length > LABEL_LENGTH ? `${letters.slice(0, LABEL_LENGTH - 1).join("")}…` : label.text;
    const [width, height] = [pen.measureText(text).width + 12, size + 7];
    const x = label.isGroup ? Math.min(Math.max(label.x, width / 2), camera.width - width / 2) : label.x;
    const tries = (label.isGroup ? [0, 0.6, -0.6] : [0]).map((lines) => label.y + lines * height);
    const box = tries.map((y) => ({ ...label, x, y, width, height })).find((one) => !boxes.some((other) => overlaps(one, other)));
    if (!box) continue;
    boxes.push(box);
    if (label.isGroup) {
      Object.assign(pen, { globalAlpha: 0.9, fillStyle: theme("--card") });
      pen.beginPath();
      pen.roundRect(x - width / 2, box.y - height / 2, width, height, 6);
      pen.fill();
    }
    Object.assign(pen, { globalAlpha: 1, fillStyle: theme("--ink") });
    pen.fillText(text, x, box.y + 0.5);
  }
  return boxes;
}

const overlaps = (a, b) =>
  Math.abs(a.x - b.x) < (a.width + b.width) / 2 + 1 && Math.abs(a.y - b.y) < (a.height + b.height) / 2 + 1;

function repaintMaps() {
  for (const canvas of document.querySelectorAll("canvas")) canvas.dispatchEvent(new Event("repaint"));
}

function mapView(options) {
  const isDistinct = (level) => level === LEVELS.topic || ![0, topics.length].includes(groupsAt(level).length);
  const levels = Object.entries(LEVELS).filter(([, level]) => isDistinct(level));
  const [holder, legend] = [el("div"), el("ul.legend")];
  const buttons = levels.map(([key, level]) =>
    el("button", { onclick: () => show(key), value: key }, `${level.name} (${number(groupsAt(level).length)})`),
  );

  function show(key) {
    const level = LEVELS[key];
    remember({ level: key === "topic" ? null : key });
    for (const button of buttons) button.ariaPressed = button.value === key;
    fill(holder, siteMap({ level, size: "large" }));
    const entry = (group) => (level === LEVELS.topic ? topicLink(group) : [dot(group), el("bdi", group.label)]);
    const size = (pages) => el("span.note", ` ${number(pages)}`);
    const entries = groupsAt(level).map((group) => el("li", entry(group), size(group.pages)));
    fill(legend, entries, DATA.unplaced > 0 && el("li", dot(), "No topic", size(DATA.unplaced)));
  }

  show(levels.some(([key]) => key === options.level) ? options.level : "topic");
  const help = el("span.note.end", "Drag or use the arrow keys to move. Zoom in to see titles. Click a dot to open it.");
  return [
    heading("Map", MAP_KEY),
    el("section.card", el("div.controls", levels.length > 1 && buttons, help), holder, leftOut("pages", "pages", "pages.csv")),
    card("Key", "With the number of pages in each. Colours repeat on a large site; names do not.", legend),
  ];
}
