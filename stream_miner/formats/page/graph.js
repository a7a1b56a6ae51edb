// The association graph, laid out by springs. Nodes keep their places from one drawing to the next.

const WIDTH = 520, HEIGHT = 380, MARGIN = 55, SPRING = 75;
let places = new Map();

function layOut(edges) {
  const names = [...new Set(edges.flatMap((edge) => edge.items))];
  const isSame = names.length === places.size && names.every((name) => places.has(name));
  const onSpiral = (n) => ({ x: WIDTH / 2 + 6 * n * Math.cos(2.4 * n), y: HEIGHT / 2 + 6 * n * Math.sin(2.4 * n) });
  places = new Map(names.map((name, n) => [name, places.get(name) ?? onSpiral(n + 1)]));
  const nodes = [...places.values()];
  const push = (a, b, force) => {
    const dx = a.x - b.x, dy = a.y - b.y, distance = Math.hypot(dx, dy) || 1;
    const move = Math.max(-8, Math.min(8, force(distance))) / distance;
    a.x += dx * move; a.y += dy * move; b.x -= dx * move; b.y -= dy * move;
  };
  for (let step = 0; step < 300 && !isSame; step++) {
    nodes.forEach((a, n) => nodes.slice(n + 1).forEach((b) => push(a, b, (distance) => 3500 / distance ** 2)));
    for (const edge of edges) push(...edge.items.map((name) => places.get(name)), (distance) => (SPRING - distance) / 25);
    for (const node of nodes) {
      node.x += (WIDTH / 2 - node.x) / 90;
      node.y += (HEIGHT / 2 - node.y) / 90;
    }
  }
}

function stretched() {
  const scale = (axis, from, to) => {
    const values = [...places.values()].map((place) => place[axis]), low = Math.min(...values);
    return (place) => from + ((to - from) * (place[axis] - low)) / (Math.max(...values) - low || 1);
  };
  const across = scale("x", MARGIN, WIDTH - MARGIN), down = scale("y", 24, HEIGHT - 12);
  return new Map([...places].map(([name, place]) => [name, { x: across(place), y: down(place) }]));
}

function drawGraph(edges, labelOf, choose) {
  layOut(edges);
  const spots = stretched();
  const strongest = Math.max(1, ...edges.map((edge) => edge.count));
  const lines = edges.map(({ items, count }) => {
    const [a, b] = items.map((name) => spots.get(name));
    const ends = { x1: a.x, y1: a.y, x2: b.x, y2: b.y, "stroke-width": 1 + (5 * count) / strongest };
    return svg("line", ends, svg("title", {}, `${items.map(labelOf).join(" + ")}: ${figure(count)} baskets`));
  });
  const dots = [...spots].flatMap(([name, { x, y }]) => {
    const label = labelOf(name);
    return [
      svg("circle", { cx: x, cy: y, r: 5, click: () => choose(name) }, svg("title", {}, label)),
      svg("text", { x, y: y - 9 }, label.length > 18 ? `${label.slice(0, 17)}…` : label),
    ];
  });
  byId("graph").replaceChildren(...lines, ...dots);
}
