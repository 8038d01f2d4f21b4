// The keyboard. One list both binds the keys and explains them.
import { played, seek } from "./controls.js";
import { $, el, rem } from "./dom.js";
import { scene, select } from "./scene.js";
import { pan } from "./view.js";

const click = (id) => () => $(id).click();
const nudge = (dx, dy) => () => pan(dx * 5 * rem, dy * 5 * rem);
const jump = (share) => () => scene.status.recording && seek(played() + share);

const choose = (id, by, wrap) => () => {
  const { selectedIndex, length, disabled } = $(id);
  const index = wrap ? (selectedIndex + by) % length : selectedIndex + by;
  if (disabled || index < 0 || index >= length) return;
  $(id).selectedIndex = index;
  $(id).dispatchEvent(new Event("change"));
};

const bindings = [
  ["Space", "Pause or resume", { " ": click("toggle") }],
  [".", "Step", { ".": click("step") }],
  ["[  ]", "Slower, faster", { "[": choose("pace", -1), "]": choose("pace", 1) }],
  ["S", "Save", { s: click("save") }],
  ["J  L", "Back, forward in a recording", { j: jump(-0.02), l: jump(0.02) }],
  ["/", "Search objects, then ↓ ↑ to select", { "/": () => $("search").select() }],
  ["Esc", "Select nothing", { escape: () => select("") }],
  ["← ↑ ↓ →", "Pan the map", { arrowleft: nudge(1, 0), arrowright: nudge(-1, 0), arrowup: nudge(0, 1), arrowdown: nudge(0, -1) }],
  ["+  −", "Zoom", { "+": click("zoom-in"), "=": click("zoom-in"), "-": click("zoom-out") }],
  ["F", "Fit the map to the objects", { f: click("fit") }],
  ["C", "Colour by side, owner or class", { c: choose("colouring", 1, true) }],
  ["A", "Show or hide filter areas", { a: click("areas") }],
  ["T", "Light or dark", { t: click("theme") }],
  ["?", "These keys", { "?": click("help") }],
];

const actions = new Map(bindings.flatMap(([, , keys]) => Object.entries(keys)));
$("key-list").append(...bindings.flatMap(([keys, meaning]) => [el("dt", "", keys), el("dd", "", meaning)]));
$("help").onclick = () => $("keys").showModal();

// isTaken reports whether the focused element has its own use for a key.
function isTaken(target, key) {
  if (target.closest("dialog[open], #search")) return true;
  if (key.startsWith("arrow")) return target.matches("select, input, #scroller, .scrolls");
  return key === " " && target.matches("button, select");
}

addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (key === "escape" && event.target === $("search")) return $("search").blur();
  const shortcut = event.metaKey || event.ctrlKey !== event.altKey; // both together are AltGr, which types brackets
  if (shortcut || !actions.has(key) || isTaken(event.target, key)) return;
  event.preventDefault();
  actions.get(key)();
});
