// The words on the map. Each is written only where it has room, the weightiest first.

// These were judged by eye.
const PIXELS_FOR_TITLES = 34; // the distance between dots at which there is room to name them
const PIXELS_FOR_RIM = 22; // from here a label would hide much of a small island, so it goes above it
const SMALL_ISLAND = 4; // its radius, in distances between dots
const SMALLEST_LABELLED = 9; // a group's radius, in pixels

const overlaps = (a, b) =>
  Math.abs(a.x - b.x) < (a.width + b.width) / 2 + 1 && Math.abs(a.y - b.y) < (a.height + b.height) / 2 + 1;

/** A label on one line or, if that is wider than `room`, on two that are as even as can be. */
function linesOf(label, widthOf, room) {
  const words = label.split(" ");
  if (words.length === 1 || widthOf(label) <= room) return [shortened(label)];
  const splits = words
    .slice(1)
    .map((_, at) => [words.slice(0, at + 1).join(" "), words.slice(at + 1).join(" ")]);
  const width = (lines) => Math.max(...lines.map(widthOf));
  return splits.sort((a, b) => width(a) - width(b))[0].map(shortened);
}

/** Write the labels, and return their boxes, each with the `href` that a click on it leads to. */
function paintLabels(pen, theme, camera, { groups, level, size: mapSize }) {
  const boxes = [];
  const size = camera.scale < PIXELS_FOR_RIM && camera.width < 900 ? (camera.width < 500 ? 10 : 11.5) : 13;
  const widthOf = (text) => pen.measureText(text).width;
  Object.assign(pen, { textAlign: "center", textBaseline: "middle" });

  function write(lines, x, y, { backed, ...target }) {
    const box = {
      y,
      ...target,
      width: Math.max(...lines.map(widthOf)) + 8,
      height: lines.length * (size + 1) + 4,
    };
    box.x = Math.min(Math.max(x, box.width / 2), camera.width - box.width / 2);
    if (boxes.some((other) => overlaps(box, other))) return false;
    if (backed) {
      Object.assign(pen, { globalAlpha: 0.88, fillStyle: theme("--card") });
      pen.beginPath();
      pen.roundRect(box.x - box.width / 2, y - box.height / 2, box.width, box.height, 5);
      pen.fill();
    }
    Object.assign(pen, { globalAlpha: 1, fillStyle: theme("--ink") });
    lines.forEach((line, index) =>
      pen.fillText(line, box.x, y + (index - (lines.length - 1) / 2) * (size + 1)),
    );
    return boxes.push(box);
  }

  pen.font = `600 ${size}px ${theme("--sans")}`;
  for (const group of [...groups, NO_TOPIC].filter((one) => camera.sees(one))) {
    const radius = group.radius * camera.scale;
    if (radius < SMALLEST_LABELLED) continue;
    const isOnRim = camera.scale >= PIXELS_FOR_RIM && level === LEVELS.topic && group.radius < SMALL_ISLAND;
    const lines = linesOf(group.label, widthOf, isOnRim ? Infinity : 2 * radius);
    const y = camera.screenY(isOnRim ? { y: group.top - 1.2 } : group);
    const look = {
      backed: !isOnRim,
      href:
        topicById.get(group.cluster) === group
          ? topicAddress(group)
          : address("map", { level: level.key, at: group.cluster }),
    };
    [0, 0.35, -0.35].some((shift) =>
      write(lines, camera.screenX(group), y + shift * Math.min(radius, 40), look),
    );
  }

  if (mapSize !== "large" || camera.scale < PIXELS_FOR_TITLES) return boxes;
  pen.font = `11.5px ${theme("--sans")}`;
  const seen = dots.filter((page) => camera.sees(page)).sort((a, b) => b.pooledViews - a.pooledViews);
  const spots = seen.map((page) => {
    const core = 1.2 * camera.radius(page); // a title may clip a dot's edge, but not hide it
    return { page, x: camera.screenX(page), y: camera.screenY(page), width: core, height: core - 6 };
  });
  boxes.push(...spots);
  for (const { page, x, y } of spots.filter((spot) => spot.page.url && spot.x > 0 && spot.x < camera.width)) {
    [1, -1].some((side) =>
      write([shortened(page.title)], x, y + side * (camera.radius(page) + 8), {
        page,
        href: pageAddress(page),
      }),
    );
  }
  return boxes;
}
