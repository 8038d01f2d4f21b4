// Talks to the console's server.

const token = new URLSearchParams(location.hash.slice(1)).get("token");
const headers = token ? { Authorization: `Bearer ${token}` } : {};

// run changes when another process answers at our address.
export let run = "";

// Unanswered is a refusal or a silence, as against a fault in the page.
class Unanswered extends Error {}

function silence() {
  throw new Unanswered("The console does not answer. This is the last that it showed.");
}

async function ask(path, options) {
  const response = await fetch(`api/${path}`, { headers, ...options }).catch(silence);
  const text = await response.text().catch(silence);
  if (!response.ok) throw new Unanswered(text.trim());
  run = response.headers.get("Console-Run") ?? run;
  return JSON.parse(text);
}

export const get = (path, query = {}) => ask(`${path}?${new URLSearchParams(query)}`, { signal: AbortSignal.timeout(10_000) });
export const control = (command) => ask("control", { method: "POST", body: JSON.stringify(command) });

// poll repeats a task, never two at once, and rests longer after a slow one. It returns a way to cut a rest short.
export function poll(period, task, failed = () => {}) {
  let wake = () => {};
  let wanted = false;
  (async () => {
    for (;;) {
      const began = performance.now();
      wanted = false;
      try {
        if (!document.hidden) await task();
      } catch (error) {
        (error instanceof Unanswered ? failed : reportError)(error);
      }
      const rest = Math.min(2000, Math.max(period, 2 * (performance.now() - began)));
      if (!wanted) await new Promise((resolve) => setTimeout((wake = resolve), rest));
    }
  })();
  return () => {
    wanted = true;
    wake();
  };
}
