// Pause, step, pace, save, and the scrubber of a recording.
import { control } from "./api.js";
import { $, el, setText } from "./dom.js";
import { clock, count } from "./format.js";
import { switchTheme } from "./palette.js";
import { emit, on, scene } from "./scene.js";

const paces = [0.1, 1, 10, 60, 300, 1000, 3600];
const scrubber = $("scrubber");
let toastTimer;

function toast(text, failed = false) {
  $("toast").textContent = text;
  $("toast").classList.toggle("failed", failed);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("toast").textContent = ""), failed ? 10_000 : 4000);
}

async function send(command, done) {
  try {
    emit("report", await control(command));
    if (done) toast(done);
  } catch (error) {
    toast(error.message, true);
  }
}

function offerPaces({ pace, recording }) {
  const choices = [...new Set([...paces, pace])].filter((p) => p > 0).sort((a, b) => a - b);
  if (!recording) choices.push(0);
  const offered = `${choices} at ${pace}`;
  if ($("pace").dataset.offered === offered) return;
  $("pace").dataset.offered = offered;
  $("pace").replaceChildren(...choices.map((p) => Object.assign(el("option", "", p ? `${count(p)}× pace` : "Full speed"), { value: p })));
  $("pace").value = pace;
}

// While the scrubber is dragged, one jump is under way at a time, and the next goes to wherever it has got to.
let [seeking, target] = [false, undefined];

export async function seek(share) {
  const { begin, end } = scene.status;
  target = begin + Math.max(0, Math.min(1, share)) * (end - begin);
  if (seeking) return;
  for (seeking = true; target !== undefined;) {
    const time = target.toFixed(9);
    target = undefined;
    await send({ do: "seek", time });
  }
  seeking = false;
}

export const played = () => scrubber.value / scrubber.max;

on("status", (status) => {
  const idle = !status.recording && (status.state === "ended" || !status.members.length);
  for (const id of ["toggle", "step", "pace", "save"]) $(id).disabled = idle;
  setText($("toggle"), status.held ? (status.recording ? "Play" : "Resume") : "Pause");
  offerPaces(status);
  if (!status.recording || seeking) return;
  scrubber.value = (scrubber.max * (status.time - status.begin)) / (status.end - status.begin || 1);
  scrubber.ariaValueText = clock(status.time);
  setText($("length"), clock(status.end));
});

$("toggle").onclick = () => send({ do: scene.status.held ? "resume" : "pause" });
$("step").onclick = () => send({ do: "step" });
$("pace").onchange = (event) => send({ do: "pace", scale: +event.target.value }).then(() => delete $("pace").dataset.offered);
$("theme").onclick = switchTheme;
scrubber.oninput = () => seek(played());

$("save").onclick = () => {
  if (scene.status.recording) return;
  $("label").value = `at-${Math.floor(scene.status.time)}`;
  $("saving").returnValue = "";
  $("saving").showModal();
  $("label").select();
};
$("saving").onclose = () => {
  const label = $("label").value;
  if ($("saving").returnValue !== "save") return;
  toast(`Saving ${label}…`);
  send({ do: "save", label }, `Saved ${label}.`);
};
