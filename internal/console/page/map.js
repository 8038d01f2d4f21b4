// The map panel: when to draw, and what the pointer and the buttons do.
import { drawBase } from "./basemap.js";
import { loadLand } from "./coast.js";
import { $, el, rem, setText } from "./dom.js";
import { latitude, leaf, longitude } from "./format.js";
import { drawLegend } from "./legend.js";
import { addPulses, drawMarkers, nearest } from "./markers.js";
import { emit, on, scene, select, toLat } from "./scene.js";
import { centre, fit, follow, inSight, pan, screenX, screenY, view, worldX, worldY, zoom } from "./view.js";

const canvas = $("markers");
let [scheduled, baseStale, lastDrawn] = [false, true, 0];

function draw(now) {
  scheduled = false;
  if (!view.width) return;
  if (baseStale) drawBase($("base"), $("areas").ariaPressed === "true" ? scene.status.filters : []);
  baseStale = false;
  if (drawMarkers(canvas, now, Math.min(100, now - lastDrawn))) redraw();
  lastDrawn = now;
}

function redraw() {
  if (!scheduled) requestAnimationFrame(draw);
  scheduled = true;
}

function redrawAll() {
  baseStale = true;
  redraw();
}

// The map appears with the first position, and colours by side from the first side unless the user has chosen.
let [mapped, colouringSettled, filtersDrawn] = [false, false, ""];

function setColouring(by) {
  colouringSettled = true;
  $("colouring").value = scene.colouring = by;
  drawLegend();
  redraw();
  emit("colouring");
}

on("frame", (frame) => {
  if (!mapped && frame.moves.length) {
    mapped = true;
    document.body.classList.remove("mapless");
    loadLand();
  }
  if (!colouringSettled && frame.styles.some((style) => style.side)) setColouring("side");
  if (!frame.whole) addPulses(frame.log);
  follow();
  redraw();
});

on("status", ({ filters }) => {
  if (filtersDrawn !== (filtersDrawn = JSON.stringify(filters))) redrawAll();
  if (mapped) drawLegend();
});

on("select", () => {
  const o = [...scene.objects.values()].find(({ id }) => id === scene.selected);
  if (o?.placed && !inSight(screenX(o.x), screenY(o.y))) centre(o.x, o.y);
  redraw();
});

on("track", redraw);
on("view", redrawAll);
on("theme", redrawAll);

new ResizeObserver(() => {
  [view.width, view.height] = [canvas.clientWidth, canvas.clientHeight];
  if (view.following) fit();
  redrawAll();
}).observe(canvas);

function hover({ offsetX: px, offsetY: py }) {
  const o = nearest(px, py);
  setText($("pointer"), `${latitude(toLat(worldY(py)), 3)} ${longitude(worldX(px) * 360, 3)}`);
  canvas.classList.toggle("over", !!o);
  $("tip").hidden = !o;
  if (!o) return;
  $("tip").replaceChildren(el("b", "", o.label || o.id), el("span", "quiet", ` ${leaf(o.class)} · ${o.owner}`));
  Object.assign($("tip").style, { left: `${Math.min(px, view.width - $("tip").offsetWidth - rem)}px`, top: `${py}px` });
}

let drag;
canvas.onpointerdown = (event) => {
  canvas.setPointerCapture(event.pointerId);
  drag = { x: event.clientX, y: event.clientY, moved: false };
};
canvas.onpointermove = (event) => {
  if (!drag) return hover(event);
  const [dx, dy] = [event.clientX - drag.x, event.clientY - drag.y];
  if (!drag.moved && Math.hypot(dx, dy) < 4) return;
  drag = { x: event.clientX, y: event.clientY, moved: true };
  pan(dx, dy);
};
canvas.onpointerup = (event) => drag?.moved || select(nearest(event.offsetX, event.offsetY)?.id ?? "");
canvas.onlostpointercapture = () => (drag = undefined);
canvas.onpointerleave = () => ($("tip").hidden = true);
canvas.ondblclick = (event) => zoom(2, event.offsetX, event.offsetY);
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), event.offsetX, event.offsetY);
}, { passive: false });

$("colouring").value = scene.colouring;
$("colouring").onchange = (event) => setColouring(event.target.value);
$("fit").onclick = fit;
$("zoom-in").onclick = () => zoom(1.5);
$("zoom-out").onclick = () => zoom(1 / 1.5);
$("areas").onclick = () => {
  $("areas").ariaPressed = String($("areas").ariaPressed !== "true");
  redrawAll();
};
