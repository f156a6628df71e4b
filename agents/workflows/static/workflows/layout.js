// Places steps in rows, each below all that it needs. An edge that skips rows gets a lane
// through each of them, so that it passes behind no step.

export const BOX = { width: 176, height: 54 };
const GAP = { x: 18, y: 40 };
const LANE_WIDTH = 2;

export function layOut(nodes) {
  const places = new Map(nodes.map((node) => [node.id, { node, width: BOX.width, above: new Set() }]));
  const rows = [];
  const put = (place, row) => (rows[(place.row = row)] ??= []).push(place);
  const rowOf = ranker(places);
  for (const place of places.values()) put(place, rowOf(place));

  const edges = [...places.values()].flatMap((to) =>
    to.node.needs.map((need) => {
      const from = places.get(need);
      const lanes = (from.lanes ??= []);
      const length = Math.max(0, to.row - from.row - 1);
      while (lanes.length < length) {
        const lane = { width: LANE_WIDTH, above: new Set([lanes.at(-1) ?? from]) };
        put(lane, from.row + lanes.push(lane));
      }
      const through = lanes.slice(0, length);
      const isCycle = to.row <= from.row;
      if (!isCycle) to.above.add(through.at(-1) ?? from);
      return { from, through, to, isCycle };
    }),
  );

  rows.forEach(spread);
  const all = rows.flat();
  const left = all.reduce((least, { x, width }) => Math.min(least, x - width / 2), Infinity);
  for (const place of all) place.x -= left;
  return {
    places: [...places.values()],
    edges,
    width: all.reduce((most, { x, width }) => Math.max(most, x + width / 2), 0),
    height: Math.max(0, rows.length * (BOX.height + GAP.y) - GAP.y),
  };
}

// A document that is being typed may have a cycle, which is cut where it is met.
function ranker(places) {
  const ranks = new Map();
  return function rowOf(place) {
    if (!ranks.has(place)) {
      ranks.set(place, -1);
      ranks.set(place, 1 + Math.max(-1, ...place.node.needs.map((need) => rowOf(places.get(need)))));
    }
    return ranks.get(place);
  };
}

// Each goes as near as it can to the middle of what leads to it. `x` is its centre.
function spread(row, number) {
  const mean = (values) => values.reduce((sum, value) => sum + value, 0) / (values.length || 1);
  for (const place of row) place.wish = mean([...place.above].map(({ x }) => x));
  row.sort((one, other) => one.wish - other.wish);
  let edge = -Infinity;
  for (const place of row) {
    place.x = Math.max(place.wish, edge + place.width / 2);
    place.y = number * (BOX.height + GAP.y);
    edge = place.x + place.width / 2 + GAP.x;
  }
  const drift = mean(row.map(({ x, wish }) => x - wish));
  for (const place of row) place.x -= drift;
}
