// Draws the objects and the interactions. The more objects are in sight, the plainer each one is.
import { pen, rem } from "./dom.js";
import { colourOf, ink, kindColour, shapeOf, shapes } from "./palette.js";
import { around, scene, toX, toY } from "./scene.js";
import { inSight, screenX, screenY, view } from "./view.js";

const mostShapes = 1500;
const [fewLabels, mostLabels] = [40, 400];
const mostPulses = 150;
const pulseMillis = 1300;
const glideMillis = matchMedia("(prefers-reduced-motion)").matches ? 1 : 110;

let visible = [];
let pulses = [];

export function addPulses(lines) {
  const born = performance.now();
  const fresh = lines.filter((line) => line.at).map((line) => ({ x: toX(line.at[1]), y: toY(line.at[0]), colour: kindColour(line.class), born }));
  // One ring at a time in a place is enough to see, and leaves the objects readable.
  for (const p of fresh) {
    const covered = pulses.some((q) => q.colour === p.colour && Math.hypot(q.x - p.x, q.y - p.y) * view.scale < rem);
    if (!covered && pulses.push(p) > mostPulses) pulses.shift();
  }
}

// nearest returns the object under a pixel, if any.
export function nearest(px, py) {
  let [found, least] = [undefined, rem];
  for (const o of visible) {
    const distance = Math.hypot(o.px - px, o.py - py);
    if (distance < least) [found, least] = [o, distance];
  }
  return found;
}

// glide moves every object towards its latest position, and reports whether any has yet to arrive.
function glide(elapsed) {
  const share = 1 - Math.exp(-elapsed / glideMillis);
  let moving = false;
  visible = [];
  for (const o of scene.objects.values()) {
    if (!o.placed) continue;
    const dx = around(o.x - o.shownX);
    const dy = o.y - o.shownY;
    moving ||= (Math.abs(dx) + Math.abs(dy)) * view.scale > 0.3;
    o.px = screenX((o.shownX += dx * share));
    o.py = screenY((o.shownY += dy * share));
    if (inSight(o.px, o.py, -rem)) visible.push(o);
  }
  return moving;
}

const colourFor = (o) => (o.resigned && scene.status.state !== "ended" ? "quiet" : colourOf(scene.colouring, o[scene.colouring]));

// traceBehind goes back through the places where an object has been, while they are within reach of it.
function traceBehind(g, o, points, reach = Infinity) {
  g.moveTo(o.px, o.py);
  for (const [x, y] of points.toReversed()) {
    const [dx, dy] = [around(x - o.shownX) * view.scale, screenY(y) - o.py];
    const share = Math.min(1, reach / Math.hypot(dx, dy));
    g.lineTo(o.px + dx * share, o.py + dy * share);
    if (share < 1) return;
  }
}

function drawShapes(g, objects, size) {
  g.beginPath();
  for (const o of objects) traceBehind(g, o, o.wake.slice(0, -1), 4 * rem);
  [g.globalAlpha, g.lineWidth, g.strokeStyle] = [0.3, 0.1 * rem, g.fillStyle];
  g.stroke();
  [g.globalAlpha, g.lineWidth, g.strokeStyle] = [1, 0.16 * rem, ink("sea")];
  for (const o of objects) {
    const shape = shapeOf(o.class);
    const turn = shape === "arrow" || shape === "hull" ? o.heading : 0;
    const [sin, cos] = [size * Math.sin(turn), size * Math.cos(turn)];
    g.beginPath();
    for (const [x, y] of shapes[shape]) g.lineTo(o.px + x * cos - y * sin, o.py + x * sin + y * cos);
    g.closePath();
    g.stroke();
    g.fill();
  }
}

function drawSpecks(g, objects) {
  const size = Math.round(0.24 * rem);
  for (const o of objects) g.fillRect(Math.round(o.px - size / 2), Math.round(o.py - size / 2), size, size);
}

function drawPulses(g, now) {
  pulses = pulses.filter((p) => now - p.born < pulseMillis);
  g.lineWidth = 0.12 * rem;
  for (const p of pulses) {
    const age = Math.max(0, now - p.born) / pulseMillis;
    [g.globalAlpha, g.strokeStyle] = [0.9 * (1 - age), ink(p.colour)];
    g.beginPath();
    g.arc(screenX(p.x), screenY(p.y), rem * (0.4 + 1.2 * Math.sqrt(age)), 0, 2 * Math.PI);
    g.stroke();
  }
  g.globalAlpha = 1;
}

function write(g, text, x, y, colour) {
  [g.lineWidth, g.strokeStyle, g.fillStyle] = [0.25 * rem, ink("land"), ink(colour)];
  g.strokeText(text, x, y);
  g.fillText(text, x, y);
}

const isCrowded = (o) => visible.some((other) => other !== o && Math.abs(other.px - o.px) < rem && Math.abs(other.py - o.py) < rem);

// drawLabels names the objects that have room beside them, and among many only those that stand alone.
function drawLabels(g, chosen) {
  const taken = visible.map((o) => [o.px - 0.3 * rem, o.px + 0.3 * rem, o.py]);
  if (chosen) taken.push([chosen.px, chosen.px + 9 * rem, chosen.py]);
  for (const o of visible) {
    if (o === chosen || (visible.length > fewLabels && isCrowded(o))) continue;
    const text = o.label || o.id;
    const [left, width] = [o.px + 0.75 * rem, g.measureText(text).width];
    if (taken.some(([from, to, y]) => Math.abs(y - o.py) < 0.95 * rem && from < left + width && to > left)) continue;
    taken.push([left, left + width, o.py]);
    write(g, text, left, o.py + 0.3 * rem, "quiet");
  }
}

function drawChosen(g, o) {
  [g.strokeStyle, g.lineWidth] = [ink("text"), 0.11 * rem];
  g.beginPath();
  g.arc(o.px, o.py, 0.85 * rem, 0, 2 * Math.PI);
  g.stroke();
  g.beginPath();
  traceBehind(g, o, scene.track.slice(0, -1));
  g.setLineDash([0.1 * rem, 0.25 * rem]);
  g.stroke();
  g.setLineDash([]);
  g.font = g.font.replace("500", "700");
  write(g, o.label || o.id, o.px + 1.2 * rem, o.py + 0.3 * rem, "text");
}

// drawMarkers reports whether the next frame will differ.
export function drawMarkers(canvas, now, elapsed) {
  const [g] = pen(canvas);
  const moving = glide(elapsed);
  drawPulses(g, now);
  for (const [colour, objects] of Map.groupBy(visible, colourFor)) {
    g.fillStyle = ink(colour);
    if (visible.length > mostShapes) drawSpecks(g, objects);
    else drawShapes(g, objects, rem * (visible.length > mostLabels ? 0.28 : 0.36));
  }
  const chosen = scene.selected ? visible.find((o) => o.id === scene.selected) : undefined;
  if (visible.length <= mostLabels) drawLabels(g, chosen);
  if (chosen) drawChosen(g, chosen);
  return moving || pulses.length > 0;
}
