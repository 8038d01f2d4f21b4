// Draws what lies under the objects: sea, land, grid, filter areas and scale.
import { traceLand } from "./coast.js";
import { pen, rem } from "./dom.js";
import { latitude, longitude } from "./format.js";
import { ink, memberColour } from "./palette.js";
import { around, toLat, toX, toY } from "./scene.js";
import { screenX, screenY, view, worldX, worldY } from "./view.js";

const earthRadius = 6371009;
const radians = Math.PI / 180;

// round returns the greatest of 1, 2 or 5 times a power of ten that is no more than n.
export function round(n) {
  const power = 10 ** Math.floor(Math.log10(n));
  return power * ([5, 2].find((k) => k * power <= n) ?? 1);
}

function drawGrid(g) {
  const step = Math.min(30, round((360 * 22 * rem) / view.scale));
  const digits = Math.max(0, -Math.floor(Math.log10(step)));
  const line = (x, y, width, height, text, textX, textY) => {
    g.fillStyle = ink("grid");
    g.fillRect(x, y, width, height);
    g.fillStyle = ink("coast");
    g.fillText(text, textX, textY);
  };
  for (let n = Math.ceil((worldX(0) * 360) / step); n * step < worldX(view.width) * 360; n++) {
    const x = Math.round(screenX(toX(n * step)));
    line(x, 0, 1, view.height, longitude(n * step, digits), x + 0.3 * rem, view.height - 2.2 * rem);
  }
  g.textAlign = "right";
  for (let n = Math.ceil(toLat(worldY(view.height - 3 * rem)) / step); n * step < toLat(worldY(0)); n++) {
    const y = Math.round(screenY(toY(n * step)));
    line(0, y, view.width, 1, latitude(n * step, digits), view.width - 0.5 * rem, y - 0.3 * rem);
  }
  g.textAlign = "left";
}

function drawScale(g) {
  const metresPerPixel = (2 * Math.PI * earthRadius * Math.cos(toLat(view.y) * radians)) / view.scale;
  const metres = round(metresPerPixel * 10 * rem);
  const [x, y, length] = [0.8 * rem, view.height - 0.8 * rem, metres / metresPerPixel];
  g.fillStyle = ink("quiet");
  g.fillRect(x, y - 0.15 * rem, length, 0.15 * rem);
  g.fillText(metres >= 1000 ? `${metres / 1000} km` : `${metres} m`, x + length + 0.4 * rem, y + 0.2 * rem);
}

// Each outline is a list of latitude and longitude, in which longitude runs on without a break.
const outlines = {
  box([south, west, north, east]) {
    while (east < west) east += 360;
    return [[north, west], [north, east], [south, east], [south, west]];
  },
  circle([lat, lon, metres]) {
    const [arc, from] = [Math.min(Math.PI, metres / earthRadius), lat * radians];
    return Array.from({ length: 120 }, (_, i) => {
      const bearing = i * 3 * radians;
      const sin = Math.sin(from) * Math.cos(arc) + Math.cos(from) * Math.sin(arc) * Math.cos(bearing);
      const east = Math.atan2(Math.sin(bearing) * Math.sin(arc) * Math.cos(from), Math.cos(arc) - Math.sin(from) * sin);
      return [Math.asin(sin) / radians, lon + east / radians];
    });
  },
  // Edges are straight in latitude and longitude, so they bend on this map.
  polygon(numbers) {
    const points = [];
    for (let i = 0, lon = numbers[1]; i < numbers.length; i += 2) {
      const next = (i + 2) % numbers.length;
      const [north, east] = [numbers[next] - numbers[i], 360 * around((numbers[next + 1] - lon) / 360)];
      for (let k = 0; k < 8; k++) points.push([numbers[i] + (north * k) / 8, lon + (east * k) / 8]);
      lon += east;
    }
    return points;
  },
};

function drawArea(g, filter, { shape, numbers }) {
  const outline = outlines[shape](numbers);
  const middle = toX(outline.reduce((sum, [, lon]) => sum + lon, 0) / outline.length);
  const points = outline.map(([lat, lon]) => [screenX(middle) + (toX(lon) - middle) * view.scale, screenY(toY(lat))]);
  g.fillStyle = g.strokeStyle = ink(memberColour(filter.member));
  g.beginPath();
  for (const point of points) g.lineTo(...point);
  g.closePath();
  g.globalAlpha = 0.05;
  g.fill();
  g.globalAlpha = 0.85;
  g.stroke();
  g.globalAlpha = 1;
  g.fillText(filter.member, screenX(middle), Math.max(...points.map(([, y]) => y)) + rem);
}

export function drawBase(canvas, filters) {
  const [g, width, height] = pen(canvas);
  g.fillStyle = ink("sea");
  g.fillRect(0, 0, width, height);
  traceLand(g);
  [g.fillStyle, g.strokeStyle, g.lineWidth] = [ink("land"), ink("coast"), 1];
  g.fill("evenodd");
  g.stroke();
  drawGrid(g);
  drawScale(g);
  [g.lineWidth, g.textAlign] = [0.09 * rem, "center"];
  g.setLineDash([0.45 * rem, 0.3 * rem]);
  for (const filter of filters) for (const area of filter.areas) drawArea(g, filter, area);
}
