// Loads and draws the land. The outlines are Natural Earth's, which are in the public domain.
import { emit, toX, toY } from "./scene.js";
import { screenY, view, worldX, worldY } from "./view.js";

const stepsPerDegree = 250;
const rings = [];

function readRing(next) {
  const points = [];
  for (let n = next(), lon = 0, lat = 0; n > 0; n--) points.push(toX((lon += next()) / stepsPerDegree), toY((lat += next()) / stepsPerDegree));
  const [first, last] = [points[0], points.at(-2)];
  if (Math.abs(last - first) > 0.5) points.push(last, 1, first, 1); // Antarctica goes round the pole
  const ring = { points: Float64Array.from(points), west: Infinity, east: -Infinity, north: Infinity, south: -Infinity };
  for (let i = 0; i < points.length; i += 2) {
    ring.west = Math.min(ring.west, points[i]);
    ring.east = Math.max(ring.east, points[i]);
    ring.north = Math.min(ring.north, points[i + 1]);
    ring.south = Math.max(ring.south, points[i + 1]);
  }
  return ring;
}

export async function loadLand() {
  const packed = (await fetch("land.bin")).body.pipeThrough(new DecompressionStream("gzip"));
  const bytes = new Uint8Array(await new Response(packed).arrayBuffer());
  let at = 0;
  function next() {
    let n = 0;
    for (let shift = 0, more = true; more; shift += 7) {
      n |= (bytes[at] & 127) << shift;
      more = bytes[at++] > 127;
    }
    return (n >>> 1) ^ -(n & 1);
  }
  while (at < bytes.length) rings.push(readRing(next));
  emit("view");
}

// traceRing leaves out points within a pixel of the last, and runs of points beyond one edge of the screen.
function traceRing(g, { points }, turn) {
  const { width, height, scale } = view;
  let [lastX, lastY, lastBeyond, skipped] = [Infinity, Infinity, 0, false];
  for (let i = 0; i < points.length; i += 2) {
    const x = (points[i] + turn - view.x) * scale + width / 2;
    const y = screenY(points[i + 1]);
    if (Math.abs(x - lastX) + Math.abs(y - lastY) < 1.5) continue;
    const beyond = (x < -9) | ((x > width + 9) << 1) | ((y < -9) << 2) | ((y > height + 9) << 3);
    if (beyond && beyond === lastBeyond) skipped = true;
    else {
      if (skipped) g.lineTo(lastX, lastY);
      if (i) g.lineTo(x, y);
      else g.moveTo(x, y);
      skipped = false;
    }
    lastX = x;
    lastY = y;
    lastBeyond = beyond;
  }
  g.lineTo(lastX, lastY);
}

export function traceLand(g) {
  const [west, east, north, south] = [worldX(0), worldX(view.width), worldY(0), worldY(view.height)];
  g.beginPath();
  for (const ring of rings) {
    if (ring.south < north || ring.north > south || (ring.east - ring.west + ring.south - ring.north) * view.scale < 3) continue;
    for (let turn = Math.ceil(west - ring.east); turn <= east - ring.west; turn++) traceRing(g, ring, turn);
  }
}
