// Says what the map's colours, shapes and rings mean.
import { $, dot, el, fill } from "./dom.js";
import { count, leaf } from "./format.js";
import { colourOf, kindColour, shapeOf, shapes } from "./palette.js";
import { on, scene } from "./scene.js";

const mostLines = 6;
const kinds = new Set();

function tally(property) {
  const counts = new Map();
  for (const o of scene.objects.values()) counts.set(o[property], (counts.get(o[property]) ?? 0) + 1);
  return counts;
}

function group(title, counts, swatch, naming = leaf) {
  const names = [...counts.keys()].sort();
  const lines = names.slice(0, mostLines).map((name) =>
    el("p", "", swatch(name), el("span", "", naming(name) || "none"), el("b", "", counts.get(name) ? count(counts.get(name)) : "")));
  if (names.length > mostLines) lines.push(el("p", "quiet", `and ${names.length - mostLines} more`));
  return lines.length ? [el("h3", "", title), ...lines] : [];
}

function shapeSwatch(name) {
  const swatch = dot("quiet", "shape");
  swatch.style.clipPath = `polygon(${shapes[shapeOf(name)].map((corner) => corner.map((v) => `${50 + 42 * v}%`).join(" "))})`;
  return swatch;
}

export function drawLegend() {
  const by = scene.colouring;
  fill($("legend"), [
    ...group(by, tally(by), (name) => dot(colourOf(by, name)), by === "class" ? leaf : String),
    ...(by === "class" ? [] : group("class", tally("class"), shapeSwatch)),
    ...group("interactions", new Map([...kinds].map((kind) => [kind, 0])), (kind) => dot(kindColour(kind), "ring")),
  ]);
}

on("frame", (frame) => frame.log.forEach((line) => line.at && kinds.add(line.class)));
