// The selected object: its values, who holds each, and the plot.
import { get, poll } from "./api.js";
import { $, dot, el, fill, setText } from "./dom.js";
import { value } from "./format.js";
import { memberColour } from "./palette.js";
import { drawPlot } from "./plot.js";
import { emit, on, scene, select, toX, toY } from "./scene.js";

let plotted = []; // an attribute, then the way to a number inside it
let [points, pointerX, shown] = [[], -1, ""];

function pathsToNumbers(v, path) {
  if (typeof v === "number") return [path];
  return v && typeof v === "object" ? Object.entries(v).flatMap(([name, part]) => pathsToNumbers(part, [...path, name])) : [];
}

function offerSeries(attributes) {
  const paths = attributes.filter((a) => a.plottable).flatMap((a) => pathsToNumbers(a.value, [a.name])).sort((a, b) => a.length - b.length);
  const options = paths.map((path) => new Option(path.join("."), JSON.stringify(path)));
  fill($("series"), options);
  $("figure").hidden = !paths.length;
  if (paths.length && !options.some((option) => option.value === JSON.stringify(plotted))) {
    plotted = paths[0];
    refresh();
  }
  if ($("series").value !== JSON.stringify(plotted)) $("series").value = JSON.stringify(plotted);
}

function attributeRow(a) {
  const name = Object.assign(el("td", "", a.name), { title: a.type });
  const holder = a.holder ? el("td", "", dot(memberColour(a.holder)), a.holder) : el("td", "quiet", "nobody");
  return el("tr", "", name, el("td", a.value === null ? "quiet" : "", value(a.value, 7)), holder);
}

const plot = () => drawPlot($("plot"), points, pointerX);

function draw(object, [attribute, ...path]) {
  $("detail").hidden = false;
  setText($("detail-name"), object.label || object.id);
  setText($("detail-about"), [object.label && object.id, object.class, `owner ${object.owner || "nobody"}`].filter(Boolean).join(" · "));
  fill($("attributes"), object.attributes.map(attributeRow));
  offerSeries(object.attributes);
  const latest = { time: object.time, value: object.attributes.find((a) => a.name === attribute)?.value };
  points = [...object.history, latest].map((s) => [s.time, path.reduce((v, name) => v?.[name], s.value)]).filter(([, v]) => Number.isFinite(v));
  plot();
  scene.track = object.track.map(([lat, lon]) => [toX(lon), toY(lat)]);
  emit("track");
}

function drawGone(id) {
  if ($("detail").dataset.id === id) return setText($("detail-about"), `${id} does not exist at this time; these were its values`);
  draw({ id, class: "does not exist at this time", attributes: [], history: [], track: [] }, []);
  setText($("detail-about"), "does not exist at this time");
}

const refresh = poll(400, async () => {
  const [id, path] = [scene.selected, plotted];
  const wanted = JSON.stringify([id, path, scene.change]);
  if (!id || wanted === shown) return;
  const object = await get("object", { id, plot: path[0] ?? "" });
  if (id !== scene.selected) return;
  shown = wanted;
  if (object) draw(object, path);
  else drawGone(id);
  $("detail").dataset.id = object ? id : $("detail").dataset.id === id ? id : "";
});

on("select", () => {
  shown = "";
  if (scene.selected) refresh();
  else $("detail").hidden = true;
});
on("theme", plot);
new ResizeObserver(plot).observe($("figure"));

$("deselect").onclick = () => select("");
$("series").onchange = (event) => {
  plotted = JSON.parse(event.target.value);
  refresh();
};
$("plot").onpointermove = $("plot").onpointerleave = (event) => {
  pointerX = event.type === "pointermove" ? event.offsetX : -1;
  plot();
};
