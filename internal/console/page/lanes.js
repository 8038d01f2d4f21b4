// One lane for each member: where it is in time, whom it waits for, and what it has cost the run.
// In a recording, the lane shows when the member sent its events instead.
import { $, dot, el, pen, setText } from "./dom.js";
import { clock, count, span } from "./format.js";
import { ink, memberColour } from "./palette.js";
import { on } from "./scene.js";

const opened = performance.now();
// The strips stretch what they have, up to a minute of it.
const stripMillis = () => Math.min(60_000, performance.now() - opened + 1);
const lanes = new Map();

function newLane(name) {
  const [time, doing, strip, bar, cost] = [el("span"), el("span", "doing"), el("canvas"), el("i"), el("span")];
  const node = el("div", "lane", el("span", "", dot(memberColour(name)), name), time, doing, strip, el("span", "cost", bar, cost));
  node.role = "listitem";
  node.dataset.member = name;
  return { node, time, doing, strip, cost, spells: [] };
}

const list = (names) => (names.length > 2 ? `${names[0]} and ${names.length - 1} more` : names.join(" and "));

// stance returns a member's colour in the strip, and words for it.
function stance(member, status) {
  const held = status.members.filter((m) => !m.observer && m.waiting_for.includes(member.name)).map((m) => m.name);
  if (member.silent) return ["silent", held.length ? `silent, holds ${list(held)}` : "silent"];
  if (member.mode === "disconnected") return ["silent", held.length ? `disconnected, holds ${list(held)}` : "disconnected"];
  if (member.mode === "missing") return ["silent", "has not started"];
  if (member.mode === "left") return ["raised", "has left"];
  if (member.observer) return ["waiting", "observes"];
  if (member.mode === "busy") return held.length ? ["holding", `holds ${list(held)}`] : ["busy", "working"];
  if (member.mode === "paused") return ["raised", "paused"];
  if (member.mode === "paced") return ["paced", "keeps the pace"];
  // Of those that it waits for, the ones that wait for nobody are the cause.
  const causes = member.waiting_for.filter((name) => !status.members.find((m) => m.name === name)?.waiting_for.length);
  if (member.waiting_for.length) return ["waiting", `waits for ${list(causes.length ? causes : member.waiting_for)}`];
  return ["waiting", `in ${member.mode}`];
}

function drawSpells(lane, colour) {
  const [g, width, height] = pen(lane.strip);
  const now = performance.now();
  if (lane.spells.at(-1)?.colour !== colour) lane.spells.push({ colour, from: now });
  while (lane.spells[1]?.from < now - stripMillis()) lane.spells.shift();
  for (const spell of lane.spells) {
    g.fillStyle = ink(spell.colour);
    g.fillRect(Math.round(width * (1 - (now - spell.from) / stripMillis())), 0, width, height);
  }
}

function drawActivity(lane, member, status) {
  const [g, width, height] = pen(lane.strip);
  const [most, across] = [Math.max(1, ...member.activity), width / member.activity.length];
  const played = (width * (status.time - status.begin)) / (status.end - status.begin || 1);
  g.fillStyle = ink(memberColour(member.name));
  member.activity.forEach((events, i) => {
    const tall = events && Math.max(1, (height * events) / most);
    g.globalAlpha = i * across <= played ? 1 : 0.3;
    g.fillRect(i * across, height - tall, across * 0.8, tall);
  });
  [g.globalAlpha, g.fillStyle] = [1, ink("text")];
  g.fillRect(Math.min(played, width - 2), 0, 2, height);
}

function drawLane(lane, member, status, highest) {
  const [colour, words] = status.recording ? ["", `until ${clock(member.last)}`] : stance(member, status);
  const cost = status.recording ? member.sent : member.cost;
  lane.node.className = `lane ${colour}`;
  setText(lane.time, member.mode === "missing" ? "" : clock(member.time));
  setText(lane.doing, words);
  setText(lane.cost, status.recording ? count(cost) : member.observer ? "" : span(cost));
  lane.cost.parentNode.style.setProperty("--share", cost / (highest || 1));
  lane.cost.parentNode.classList.toggle("most", !status.recording && cost > 0 && cost === highest);
  if (status.recording) return drawActivity(lane, member, status);
  lane.node.title = `${words}\nlookahead ${member.lookahead} s, sent ${count(member.sent)}, received ${count(member.received)}, ${count(member.queued_bytes)} bytes queued`;
  drawSpells(lane, colour);
}

on("status", (status) => {
  if (status.recording) {
    for (const [id, text] of Object.entries({ time: "From", doing: "", strip: "Events over the recording", cost: "Events sent" })) setText($(`${id}-head`), text);
  } else setText($("strip-head"), `Last ${Math.ceil(stripMillis() / 1000)} s`);
  const names = status.members.map((m) => m.name);
  if (JSON.stringify(names) !== JSON.stringify([...lanes.keys()])) {
    const kept = names.map((name) => [name, lanes.get(name) ?? newLane(name)]);
    lanes.clear();
    for (const [name, lane] of kept) lanes.set(name, lane);
    $("lanes").replaceChildren(...kept.map(([, lane]) => lane.node));
  }
  const highest = Math.max(0, ...status.members.map((m) => (status.recording ? m.sent : m.cost)));
  for (const member of status.members) drawLane(lanes.get(member.name), member, status, highest);
});
