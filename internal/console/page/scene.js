// What the page knows, and the notices by which its parts hear of changes.

export const scene = {
  change: 0,
  time: 0,
  events: 0,
  objects: new Map(), // by key
  colouring: "owner",
  selected: "", // an object's id
  track: [], // of the selected object
  status: { state: "waiting", members: [], filters: [] },
};

const notices = new EventTarget();
export const emit = (name, detail) => notices.dispatchEvent(new CustomEvent(name, { detail }));
export const on = (name, listener) => notices.addEventListener(name, (event) => listener(event.detail));

export function select(id) {
  if (id === scene.selected) return;
  [scene.selected, scene.track] = [id, []];
  emit("select");
}

// The map is Mercator's, with the world one unit wide.
export const toX = (lon) => lon / 360;
export const toY = (lat) => -Math.asinh(Math.tan(Math.max(-89, Math.min(89, lat)) * (Math.PI / 180))) / (2 * Math.PI);
export const toLat = (y) => Math.atan(Math.sinh(-y * 2 * Math.PI)) * (180 / Math.PI);

// around returns a difference of x by the short way round the world.
export const around = (dx) => dx - Math.round(dx);

const wakeLength = 14;
const mostWakes = 1500;

function move(o, lat, lon) {
  const [x, y] = [toX(lon), toY(lat)];
  if (!o.placed) Object.assign(o, { shownX: x, shownY: y, heading: 0, wake: [] });
  else if (x !== o.x || y !== o.y) {
    o.heading = Math.atan2(around(x - o.x), o.y - y);
    if (scene.objects.size > mostWakes) o.wake.length = 0;
    else if (o.wake.push([o.x, o.y]) > wakeLength) o.wake.shift();
  }
  o.x = x;
  o.y = y;
  o.placed = Math.abs(lat) <= 90;
}

export function applyFrame(frame) {
  const { objects } = scene;
  if (frame.whole) objects.clear();
  for (const key of frame.deleted) objects.delete(key);
  for (const style of frame.styles) {
    const o = objects.get(style.key) ?? { placed: false, x: 0.5, y: 0.5, shownX: 0.5, shownY: 0.5, heading: 0.5, wake: [] };
    objects.set(style.key, Object.assign(o, style));
  }
  for (let i = 0; i < frame.moves.length; i += 3) move(objects.get(frame.moves[i]), frame.moves[i + 1] / 1e6, frame.moves[i + 2] / 1e6);
  const changed = frame.change !== scene.change;
  Object.assign(scene, { change: frame.change, time: frame.time, events: frame.events });
  if (changed) emit("frame", frame);
}
