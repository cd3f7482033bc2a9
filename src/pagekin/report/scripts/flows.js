// Clicks between topics, as ribbons from the topics that visitors left to those that they went to,
// and as a ranked list.

const MOST_RIBBONS = 30; // more are a tangle
const FLOW_ROW = 24; // the least height for a topic's name, in pixels

function flowsCard() {
  const busiest = crossings.slice(0, MOST_RIBBONS).map((flow) => ({ ...flow }));
  const about = [
    "Clicks that lead out of a topic: the wider the ribbon, the more. ",
    busiest.length < crossings.length &&
      `These are the ${MOST_RIBBONS} busiest routes, with ${percent(clicksOf(busiest) / clicksOf(crossings))} of such clicks. `,
    el("span.on-screen", "Point at a name to pick out its own."),
  ];
  const end = (name, side) => ({
    name,
    value: (flow) => flow[side].label,
    cell: (flow) => topicLink(flow[side]),
  });
  const columns = [
    end("From", "source"),
    end("To", "target"),
    numberColumn("Clicks", (flow) => flow.clicks),
    numberColumn("Of the first topic's clicks", (flow) => flow.clicks / flow.source.clicks, percent),
  ];
  return listCard("How visitors move between topics", about, busiest, (some) => [
    flowChart(some),
    el("h3", `${count(crossings.length, "route")}, with ${count(clicksOf(crossings), "click")}`),
    plainTable(crossings, columns, { key: "flows", first: 2 * FEW }),
    leftOut("flows"),
  ]);
}

function flowChart(ribbons) {
  const rank = (topic) => topicsAndNone.indexOf(topic);
  ribbons.sort((a, b) => rank(a.source) - rank(b.source) || rank(a.target) - rank(b.target));
  const perClick = (100 + 8 * ribbons.length) / clicksOf(ribbons);

  /** Stack one side's topics, and note where each ribbon meets it. */
  function stack(side) {
    let bottom = 0;
    const nodes = topicsAndNone.flatMap((topic) => {
      const own = ribbons.filter((ribbon) => ribbon[side] === topic);
      if (own.length === 0) return [];
      const height = clicksOf(own) * perClick;
      const row = Math.max(height + 10, FLOW_ROW);
      const top = bottom + (row - height) / 2;
      own.reduce((y, ribbon) => (ribbon[`${side}Y`] = y) + ribbon.clicks * perClick, top);
      bottom += row;
      return { topic, top, height, own };
    });
    return { nodes, bottom };
  }

  const [left, right] = [stack("source"), stack("target")];
  const height = Math.max(left.bottom, right.bottom);
  for (const ribbon of ribbons) ribbon.path = ribbonPath(ribbon, ribbon.clicks * perClick);
  const posts = ({ nodes }, x) =>
    nodes.map((node) =>
      el("rect", { x, y: node.top, width: 2, height: Math.max(node.height, 1), style: tint(node.topic) }),
    );

  function pick(own) {
    chart.classList.toggle("picking", own.length > 0);
    for (const ribbon of ribbons) ribbon.path.classList.toggle("picked", own.includes(ribbon));
  }

  function name({ topic, top, height, own }) {
    const node = topicLink(topic, { dotted: false });
    node.style.top = `${top + height / 2}px`;
    node.title = topic.label;
    for (const type of ["pointerenter", "focus"]) node.addEventListener(type, () => pick(own));
    for (const type of ["pointerleave", "blur"]) node.addEventListener(type, () => pick([]));
    return node;
  }

  const frame = { viewBox: `0 0 100 ${height}`, height, preserveAspectRatio: "none", role: "img" };
  const picture = el(
    "svg",
    frame,
    ribbons.map((ribbon) => ribbon.path),
    posts(left, 0),
    posts(right, 98),
  );
  picture.ariaLabel = "Clicks between topics. The table below has the numbers.";
  const chart = el(
    "div.flows",
    [el("strong.from", "From"), el("span"), el("strong", "To")],
    [el("div.end.from", left.nodes.map(name)), picture, el("div.end", right.nodes.map(name))],
  );
  return chart;
}

function ribbonPath({ source, target, clicks, sourceY: from, targetY: to }, width) {
  const outward = `M2,${from} C50,${from} 50,${to} 98,${to}`;
  const back = `v${width} C50,${to + width} 50,${from + width} 2,${from + width}Z`;
  const title = el("title", `${source.label} → ${target.label}: ${count(clicks, "click")}`);
  return el("path", { d: `${outward} ${back}`, style: tint(source) }, title);
}
