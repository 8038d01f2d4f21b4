// The header: the clock, how the run stands, and the rates.
import { $, setText } from "./dom.js";
import { clock, count, rough } from "./format.js";
import { on, scene } from "./scene.js";

const windowMillis = 4000;
let readings = [];

function drawRates({ state, time, pace }) {
  const last = { at: performance.now(), time, pace, events: scene.events };
  const moving = state === "running" || state === "playing";
  readings = [...readings.filter((r) => moving && r.pace === pace && r.at > last.at - windowMillis && r.time <= time && r.events <= last.events), last];
  const rate = (name) => ((last[name] - readings[0][name]) * 1000) / (last.at - readings[0].at || 1);
  setText($("event-rate"), rough(Math.round(rate("events"))));
  setText($("speed"), `${count(+rate("time").toPrecision(2))}×`);
}

export function showState(state, headline) {
  document.body.dataset.state = state;
  setText($("state"), state);
  setText($("headline"), headline);
  $("headline").title = headline;
}

on("status", (status) => {
  document.title = `${status.name} · alsp console`;
  document.body.classList.toggle("recording", status.recording);
  setText($("holder-head"), status.recording ? "Sent by" : "Held by");
  setText($("name"), status.name);
  setText($("clock"), clock(status.time));
  showState(status.state, status.headline.replace(/^(Running|Paused|Held) at ([\d.]*\d)/, (_, word, time) => `${word} at ${clock(+time)}`));
  drawRates(status);
});
on("frame", () => setText($("object-count"), count(scene.objects.size)));
