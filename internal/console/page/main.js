// Starts the panels, and keeps the scene up to date.
import { get, poll, run } from "./api.js";
import "./controls.js";
import "./detail.js";
import { showState } from "./header.js";
import "./keys.js";
import "./lanes.js";
import "./log.js";
import "./map.js";
import { applyFrame, emit, on, scene } from "./scene.js";
import "./table.js";

let following = "";

const refresh = poll(100, async () => {
  const frame = await get("frame", { since: scene.change });
  if (run !== (following ||= run)) return location.reload();
  applyFrame(frame);
});

// A report is the answer to a poll or to a control. The panels hear of it once it is the scene's status.
on("report", (status) => {
  emit("status", (scene.status = status));
  if (status.recording) refresh();
});

poll(200, async () => emit("report", await get("status")), (error) => showState("offline", error.message));
