// Derives page/land.bin from Natural Earth's 1:10m land, as the npm package world-atlas 2.0.2 has it:
//
//   node coastline.mjs land-10m.json page/land.bin
//
// The result is gzipped zigzag varints. Each ring is a count, then that many steps in longitude and latitude.
import { readFileSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";

const stepsPerDegree = 250;
const tolerance = 1.1; // in steps

const { arcs, transform, objects } = JSON.parse(readFileSync(process.argv[2]));

function arcPoints(index) {
  const at = [0, 0];
  const points = arcs[index < 0 ? ~index : index].map((step) =>
    step.map((d, axis) => ((at[axis] += d) * transform.scale[axis] + transform.translate[axis]) * stepsPerDegree));
  return index < 0 ? points.reverse() : points;
}

// Longitudes run on past 180, so that a ring has no break in it.
function unwrap(points) {
  const turn = 360 * stepsPerDegree;
  for (let i = 1; i < points.length; i++) points[i][0] -= turn * Math.round((points[i][0] - points[i - 1][0]) / turn);
  return points;
}

// Douglas and Peucker's method.
function simplify(points) {
  const [[ax, ay], [bx, by]] = [points[0], points.at(-1)];
  const length = Math.hypot(bx - ax, by - ay);
  let [farthest, most] = [0, tolerance];
  points.forEach(([x, y], i) => {
    const off = length ? Math.abs((x - ax) * (by - ay) - (y - ay) * (bx - ax)) / length : Math.hypot(x - ax, y - ay);
    if (off > most) [farthest, most] = [i, off];
  });
  if (!farthest) return [points[0], points.at(-1)];
  return simplify(points.slice(0, farthest + 1)).slice(0, -1).concat(simplify(points.slice(farthest)));
}

const bytes = [];
function put(n) {
  for (n = (n << 1) ^ (n >> 31); n > 127; n >>= 7) bytes.push((n & 127) | 128);
  bytes.push(n);
}

for (const ring of objects.land.geometries.flatMap((g) => g.arcs).flat()) {
  const points = simplify(unwrap(ring.flatMap(arcPoints))).map((p) => p.map(Math.round));
  if (points.length < 4) continue;
  put(points.length);
  points.forEach((p, i) => p.forEach((v, axis) => put(v - (points[i - 1]?.[axis] ?? 0))));
}
writeFileSync(process.argv[3], gzipSync(Uint8Array.from(bytes), { level: 9 }));
