// The event log, the latest first. It holds still while it is scrolled down, so that it can be read.
import { $, dot, el, fill, pressed } from "./dom.js";
import { clock, leaf } from "./format.js";
import { kindColour } from "./palette.js";
import { on, select } from "./scene.js";
import { valueList } from "./table.js";

const keptPerTopic = 2000;
const [shownLines, shownBursts] = [200, 60];
const words = { create: "Created", delete: "Deleted", joined: "Joined", resigned: "Resigned", lost: "Lost", committed: "Saved", aborted: "Save failed", restored: "Restored" };

let topics = {};
let stale = true;

// gather makes one line of a member's like events at one time, so that a burst does not fill the panel.
function gather(lines) {
  const bursts = Map.groupBy(lines, (line) => JSON.stringify([line.time, line.type, line.class, line.from]));
  return [...bursts.values()].map((burst) => ({ ...burst[0], more: burst.length - 1 }));
}

function build(line) {
  const interaction = line.type === "interaction";
  const alarm = line.type === "lost" || line.type === "aborted";
  const subject = [line.from, line.label || line.object].filter(Boolean).join(interaction ? " → " : " · ");
  const values = (line.values ?? []).filter((pair) => pair.value !== line.object);
  const reason = line.reason && line.reason !== "deleted" ? `: ${line.reason}` : "";
  const node = el("li", alarm ? "alarm" : "",
    el("time", "", clock(line.time)),
    el("span", "", dot(interaction ? kindColour(line.class) : alarm ? "silent" : "waiting"), interaction ? leaf(line.class) : words[line.type] ?? line.type),
    el("span", "values", el("span", "", subject + reason), ...(line.more ? [el("i", "", `and ${line.more} more`)] : valueList(values))));
  if (line.object) node.dataset.id = line.object;
  return node;
}

function draw() {
  if (!stale || $("log").scrollTop > 0) return;
  stale = false;
  const topic = $("topic").value;
  const lines = (topic ? topics[topic] ?? [] : Object.values(topics).flat()).toSorted((a, b) => b.change - a.change);
  fill($("log"), lines.length ? (topic ? lines.slice(0, shownLines) : gather(lines).slice(0, shownBursts)).map(build) : [el("li", "empty", "Nothing has happened yet.")]);
}

on("frame", (frame) => {
  if (frame.whole) topics = {};
  for (const line of frame.log) {
    if ((topics[line.topic] ??= []).push(line) > keptPerTopic) topics[line.topic].shift();
  }
  stale ||= frame.whole || frame.log.length > 0;
});
on("status", draw);

$("topic").onchange = () => {
  [stale, $("log").scrollTop] = [true, 0];
  draw();
};
pressed($("log"), select);
