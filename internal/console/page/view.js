// Which part of the world the map shows.
import { around, emit, scene } from "./scene.js";

export const view = {
  x: 0,
  y: 0,
  scale: 1000, // pixels across the world
  width: 0,
  height: 0,
  following: true, // until the user moves the map, it keeps every object in sight
};

export const screenX = (x) => around(x - view.x) * view.scale + view.width / 2;
export const screenY = (y) => (y - view.y) * view.scale + view.height / 2;
export const worldX = (px) => view.x + (px - view.width / 2) / view.scale;
export const worldY = (py) => view.y + (py - view.height / 2) / view.scale;
export const inSight = (px, py, margin = 0) => px >= margin && py >= margin && px <= view.width - margin && py <= view.height - margin;

function set(x, y, scale, following) {
  Object.assign(view, { x: around(x), y: Math.max(-0.5, Math.min(0.5, y)), scale, following });
  emit("view");
}

const limited = (scale) => Math.max(view.width, Math.min(4e8, scale));

export const centre = (x, y) => set(x, y, view.scale, false);
export const pan = (dx, dy) => centre(view.x - dx / view.scale, view.y - dy / view.scale);

// zoom keeps the place under a pixel where it is.
export function zoom(factor, px = view.width / 2, py = view.height / 2) {
  const scale = limited(view.scale * factor);
  set(worldX(px) - (px - view.width / 2) / scale, worldY(py) - (py - view.height / 2) / scale, scale, false);
}

export function fit() {
  const placed = [...scene.objects.values()].filter((o) => o.placed);
  if (!placed.length || !view.width) return;
  // Measuring from the mean direction keeps a group that straddles the date line together.
  const sum = (f) => placed.reduce((total, o) => total + f(o.x * 2 * Math.PI), 0);
  const middle = Math.atan2(sum(Math.sin), sum(Math.cos)) / (2 * Math.PI);
  let [west, east, north, south] = [1, -1, 1, -1];
  for (const o of placed) {
    const x = around(o.x - middle);
    [west, east, north, south] = [Math.min(west, x), Math.max(east, x), Math.min(north, o.y), Math.max(south, o.y)];
  }
  const least = placed.length > 1 ? 2e-5 : 2e-3;
  const scale = 0.74 * Math.min(view.width / Math.max(east - west, least), view.height / Math.max(south - north, least));
  set(middle + (west + east) / 2, (north + south) / 2, limited(scale), true);
}

export function follow() {
  if (!view.following) return;
  for (const o of scene.objects.values()) {
    if (o.placed && !inSight(screenX(o.x), screenY(o.y)) && view.scale > view.width) return fit();
  }
}
