// Plots one number against simulation time. A value holds until the next, so the line is drawn in steps.
import { round } from "./basemap.js";
import { pen, rem } from "./dom.js";
import { clock, value } from "./format.js";
import { ink } from "./palette.js";

// drawPlot takes points of time and value, and reads off the one under the pointer, or else the last.
export function drawPlot(canvas, points, pointerX) {
  const [g, width, height] = pen(canvas);
  if (!points.length) return;
  const values = points.map(([, v]) => v);
  let [low, high] = [Math.min(...values), Math.max(...values)];
  const step = round((high - low || Math.abs(high) || 1) / Math.max(1, height / (7 * rem)));
  [low, high] = [Math.floor(low / step), Math.ceil(high / step)];
  if (low === high) [low, high] = [low - 1, high + 1];
  const ticks = Array.from({ length: Math.min(40, high - low + 1) }, (_, i) => value((low + i) * step, 9));

  const [begin, end] = [points[0][0], points.at(-1)[0]];
  const left = 1.4 * rem + Math.max(...ticks.map((text) => g.measureText(text).width));
  const [right, top, bottom] = [width - rem, 2.6 * rem, height - 1.5 * rem];
  const x = (t) => left + ((t - begin) / (end - begin || 1)) * (right - left);
  const y = (v) => bottom - ((v / step - low) / (high - low)) * (bottom - top);

  g.textAlign = "right";
  ticks.forEach((text, i) => {
    g.fillStyle = ink("line");
    g.fillRect(left, Math.round(y((low + i) * step)), right - left, 1);
    g.fillStyle = ink("quiet");
    g.fillText(text, left - 0.5 * rem, y((low + i) * step) + 0.3 * rem);
  });
  g.fillText(clock(end), right, height - 0.4 * rem);
  g.textAlign = "left";
  g.fillText(clock(begin), left, height - 0.4 * rem);

  g.beginPath();
  points.forEach(([t, v], i) => {
    if (i) g.lineTo(x(t), y(points[i - 1][1]));
    g.lineTo(x(t), y(v));
  });
  [g.strokeStyle, g.fillStyle, g.lineWidth] = [ink("accent"), ink("accent"), 0.13 * rem];
  g.stroke();
  g.lineTo(x(end), bottom);
  g.lineTo(left, bottom);
  g.globalAlpha = 0.12;
  g.fill();

  const [time, reading] = points.findLast(([t]) => x(t) <= pointerX) ?? points.at(-1);
  g.globalAlpha = 1;
  g.beginPath();
  g.arc(x(time), y(reading), 0.25 * rem, 0, 2 * Math.PI);
  g.fill();
  [g.fillStyle, g.textAlign] = [ink("text"), "right"];
  g.fillText((canvas.ariaLabel = `${value(reading, 6)} at ${clock(time)}`), right, 1.45 * rem);
}
