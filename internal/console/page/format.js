// Turns times, numbers and values into short text.

const two = (n) => String(n).padStart(2, "0");

// clock shows simulation time. Times under a minute keep their milliseconds, for models that live there.
export function clock(seconds) {
  if (seconds === "end") return "end";
  const whole = Math.floor(seconds);
  const days = whole >= 86400 ? `${Math.floor(whole / 86400)}d ` : "";
  const fraction = seconds < 60 && seconds !== whole ? (seconds - whole).toFixed(9).slice(1, 5) : "";
  return `${days}${two(Math.floor(whole / 3600) % 24)}:${two(Math.floor(whole / 60) % 60)}:${two(whole % 60)}${fraction}`;
}

export function span(seconds) {
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 100) return `${+seconds.toFixed(1)} s`;
  return seconds < 6000 ? `${Math.round(seconds / 60)} min` : `${+(seconds / 3600).toFixed(1)} h`;
}

export const count = new Intl.NumberFormat("en").format;
export const rough = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;
export const leaf = (name) => name.slice(name.lastIndexOf(".") + 1);

export function value(v, digits = 4) {
  if (v === null) return "unknown";
  if (typeof v === "number") return String(Math.abs(v) >= 10 ** digits ? Math.round(v) : +v.toPrecision(digits));
  if (Array.isArray(v)) return `[${v.map((item) => value(item, digits)).join(", ")}]`;
  if (typeof v !== "object") return String(v);
  return Object.entries(v).map(([name, part]) => `${name} ${part?.constructor === Object ? `(${value(part, digits)})` : value(part, digits)}`).join(", ");
}

export const latitude = (lat, digits) => `${Math.abs(lat).toFixed(digits)}°${lat < 0 ? "S" : "N"}`;

export function longitude(lon, digits) {
  lon -= 360 * Math.round(lon / 360);
  return `${Math.abs(lon).toFixed(digits)}°${lon < 0 ? "W" : "E"}`;
}
