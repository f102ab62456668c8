// Elements are built from text, never from markup, so that users' names stay text.

export const settings = JSON.parse(document.body.dataset.settings);
export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function swatch(colour) {
  const made = element("i", { className: "swatch" });
  made.style.background = colour;
  return made;
}

/** Hidden while there is nothing to say. The same text is not set twice, or a screen reader would repeat it. */
export function show(target, text) {
  target.hidden = !text;
  if (target.textContent !== text) target.textContent = text;
}

export const threeDigits = (value) =>
  value.toLocaleString("en", { minimumSignificantDigits: 3, maximumSignificantDigits: 3 });
export const percent = (share) => `${(100 * share).toFixed(share < 0.0995 ? 1 : 0)}%`;
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
