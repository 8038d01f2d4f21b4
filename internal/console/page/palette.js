// Chooses colours and shapes, and switches between light and dark. A colour is the name of a variable in theme.css.
import { emit } from "./scene.js";

const root = document.documentElement;
const inks = new Map();

// ink returns a colour in the form that a canvas takes.
export function ink(colour) {
  if (!inks.has(colour)) inks.set(colour, getComputedStyle(root).getPropertyValue(`--${colour}`));
  return inks.get(colour);
}

function setTheme(theme) {
  root.dataset.theme = theme;
  inks.clear();
  emit("theme");
}

export function switchTheme() {
  setTheme((localStorage.theme = root.dataset.theme === "dark" ? "light" : "dark"));
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.onchange = () => setTheme(localStorage.theme ?? (prefersDark.matches ? "dark" : "light"));
prefersDark.onchange();

// dealer gives each new name the next of the choices, and keeps to it.
function dealer(choices, suggest = () => undefined) {
  const dealt = new Map();
  let next = 0;
  return (name) => {
    if (!dealt.has(name)) dealt.set(name, suggest(name) ?? choices[next++ % choices.length]);
    return dealt.get(name);
  };
}

const byPattern = (patterns) => (name) => Object.keys(patterns).find((key) => patterns[key].test(name));
const colours = ["c0", "c1", "c2", "c3", "c4", "c5", "c6", "c7"];

export const memberColour = dealer(colours);
export const kindColour = dealer(colours);
const colourers = {
  owner: memberColour,
  class: dealer(colours),
  side: dealer(colours.slice(1), byPattern({ blue: /^(blue|blufor|friend)/i, red: /^(red|opfor|oppos|hostile|enemy)/i, green: /^(green|neutral)/i, quiet: /^$/ })),
};

export const colourOf = (by, name) => colourers[by](name);

// Shapes are corners round the origin, pointing up.
export const shapes = {
  square: [[-0.8, -0.8], [0.8, -0.8], [0.8, 0.8], [-0.8, 0.8]],
  arrow: [[0, -1.3], [1, 1.1], [0, 0.5], [-1, 1.1]],
  hull: [[0, -1.5], [0.7, -0.4], [0.7, 1.2], [-0.7, 1.2], [-0.7, -0.4]],
  diamond: [[0, -1.15], [1.15, 0], [0, 1.15], [-1.15, 0]],
  hexagon: [[0, -1], [0.87, -0.5], [0.87, 0.5], [0, 1], [-0.87, 0.5], [-0.87, -0.5]],
  wedge: [[0, 1.1], [1.1, -0.8], [-1.1, -0.8]],
};

export const shapeOf = dealer(["hexagon", "diamond", "wedge"], byPattern({ arrow: /\bair|munition|missile/i, hull: /ship|vessel|boat/i, square: /ground|vehicle/i }));
