// What the map shows: dots and their sizes, and each group's place and colour.

// No more colours than this can be told apart, so they repeat, as far from each other as they can.
const COLOURS = Array.from({ length: 8 }, (_, index) => `--c${index}`);

// Copies and editions lie where their original does.
const dots = pages.filter((page) => !page.copy);

const LEVELS = {
  coarse: { key: "coarse", name: "Broader", groupOf: (page) => coarseById.get(page.coarse) },
  topic: { key: "topic", name: "Topics", groupOf: (page) => topicById.get(page.cluster) },
  fine: { key: "fine", name: "Finer", groupOf: (page) => fineById.get(page.fine) },
};

/** A level's groups, heaviest first, each given its `x`, `y`, `radius` and `colour`. */
function groupsAt(level) {
  if (level.groups) return level.groups;
  const members = groupBy(dots, level.groupOf);
  members.delete(undefined);
  level.groups = [...members.keys()].sort((a, b) => weight(b) - weight(a));
  const users = new Map(COLOURS.map((colour) => [colour, []]));
  for (const group of level.groups) {
    Object.assign(group, middleOf(members.get(group)));
    const gap = (other) => Math.hypot(other.x - group.x, other.y - group.y) - other.radius;
    const room = COLOURS.map((colour) => Math.min(...users.get(colour).map(gap)));
    group.colour = COLOURS[room.indexOf(Math.max(...room))];
    users.get(group.colour).push(group);
  }
  return level.groups;
}

function middleOf(some) {
  const [x, y] = ["x", "y"].map((axis) => total(some, (page) => page[axis]) / some.length);
  const spread = total(some, (page) => (page.x - x) ** 2 + (page.y - y) ** 2) / some.length;
  const top = some.reduce((least, page) => Math.min(least, page.y), Infinity);
  return { x, y, top, radius: Math.sqrt(2 * spread) + 0.5 };
}

groupsAt(LEVELS.topic);

const unplacedDots = dots.filter((page) => page.topic === NO_TOPIC);
if (unplacedDots.length > 0) Object.assign(NO_TOPIC, middleOf(unplacedDots));

const busyViews = ranked(dots, (page) => page.pooledViews)[Math.floor(dots.length / 100)]?.pooledViews ?? 1;

/** In units of the distance between dots. Area follows views, within limits. */
const dotRadius = (page) =>
  hasLog ? Math.min(0.2 + 0.34 * Math.sqrt(page.pooledViews / busyViews), 0.8) : 0.36;
