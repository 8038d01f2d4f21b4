// Small helpers for the document. Text only ever goes in as text nodes, so names and values cannot become markup.

export const $ = (id) => document.getElementById(id);

export function el(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

// dot is a swatch of one of the theme's colours.
export function dot(colour, className = "") {
  const node = el("i", `dot ${className}`);
  node.style.setProperty("--colour", `var(--${colour})`);
  return node;
}

// setText leaves equal text alone, which keeps a selection in it.
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

// fill replaces only the children that differ, so that a click or a selection outlasts an update.
export function fill(parent, children) {
  children.forEach((child, i) => {
    const old = parent.children[i];
    if (!old) parent.append(child);
    else if (!old.isEqualNode(child)) old.replaceWith(child);
  });
  while (parent.children.length > children.length) parent.lastChild.remove();
}

// pressed calls back with the id of the row that the pointer goes down on. A row may be gone by the time it comes up.
export function pressed(parent, callback) {
  parent.addEventListener("pointerdown", (event) => {
    const id = event.target.closest("[data-id]")?.dataset.id;
    if (id) callback(id);
  });
}

const root = getComputedStyle(document.documentElement);
export let rem = parseFloat(root.fontSize);
addEventListener("resize", () => (rem = parseFloat(root.fontSize)));

// pen clears a canvas and returns its context, in CSS pixels, with its size.
export function pen(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const [across, down] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
  if (canvas.width !== across || canvas.height !== down) [canvas.width, canvas.height] = [across, down];
  const g = canvas.getContext("2d");
  g.reset();
  g.scale(devicePixelRatio, devicePixelRatio);
  g.font = `500 ${0.82 * rem}px ${root.fontFamily}`;
  g.lineJoin = "round";
  return [g, width, height];
}
