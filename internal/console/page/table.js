// The object table. The server searches, and only the rows in view are fetched and built.
import { get, poll } from "./api.js";
import { $, dot, el, fill, pressed, rem, setText } from "./dom.js";
import { count, leaf, value } from "./format.js";
import { colourOf } from "./palette.js";
import { on, scene, select } from "./scene.js";

const spareRows = 10;
const scroller = $("scroller");
const rowHeight = () => 1.9 * rem; // as in panels.css

let table = { matches: 0, from: 0, rows: [] };
let shown = "";

export const valueList = (pairs) => (pairs ?? []).flatMap((pair) => [el("i", "", pair.name), value(pair.value)]);

function build(row, i) {
  const node = el("div", row.resigned && scene.status.state !== "ended" ? "row quiet" : "row",
    el("span", "", dot(colourOf(scene.colouring, row[scene.colouring])), row.label || row.id),
    el("span", "quiet", leaf(row.class)),
    el("span", "quiet", row.owner || "nobody"),
    el("span", "values", ...valueList(row.values)));
  Object.assign(node, { id: `row-${row.key}`, role: "option", ariaSelected: String(row.id === scene.selected) });
  node.dataset.id = row.id;
  node.style.top = `${(table.from + i) * rowHeight()}px`;
  return node;
}

function draw() {
  const searching = $("search").value.trim() !== "";
  const nothing = el("p", "empty", searching ? "No object matches." : "No objects yet.");
  $("rows").style.height = `${table.matches * rowHeight()}px`;
  fill($("rows"), table.matches ? table.rows.map(build) : [nothing]);
  setText($("matches"), searching ? `${count(table.matches)} of ${count(scene.objects.size)}` : count(table.matches));
  scroller.setAttribute("aria-activedescendant", scroller.querySelector("[aria-selected=true]")?.id ?? "");
}

const refresh = poll(400, async () => {
  const query = {
    search: $("search").value,
    from: Math.max(0, Math.floor(scroller.scrollTop / rowHeight()) - spareRows),
    count: Math.ceil(scroller.clientHeight / rowHeight()) + 2 * spareRows,
  };
  const wanted = JSON.stringify([query, scene.change, rem]);
  if (wanted === shown) return;
  table = await get("table", query);
  shown = wanted;
  draw();
});

function moveSelection(by) {
  const at = table.rows.findIndex((row) => row.id === scene.selected);
  const firstInView = Math.ceil(scroller.scrollTop / rowHeight()) - table.from;
  const row = table.rows[at < 0 ? firstInView : at + by];
  if (!row) return;
  select(row.id);
  $(`row-${row.key}`).scrollIntoView({ block: "nearest" });
}

scroller.onkeydown = $("search").onkeydown = (event) => {
  const by = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
  if (by === undefined) return;
  event.preventDefault();
  scroller.focus();
  moveSelection(by);
};
$("search").oninput = () => {
  scroller.scrollTop = 0;
  refresh();
};
scroller.onscroll = refresh;
pressed(scroller, select);
on("select", draw);
on("colouring", draw);
