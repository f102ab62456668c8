// A key presses the button that lists it in `data-keys`, or else runs one of the commands that have no button.

import { byId } from "./dom.js";

const REPEATING = /^(Arrow.*|[-+=]|(Control\+)?(Shift\+)?[zy])$/;

export function listenToKeys(commands) {
  const buttons = [...document.querySelectorAll("[data-keys]")];
  addEventListener("keydown", (event) => {
    const name = nameOf(event);
    if (document.querySelector("dialog[open]")) return;
    if (event.target.matches("input")) return name === "Escape" && byId("stage").focus();
    if (event.target.matches("button") && ["Space", "Enter"].includes(name)) return;
    const button = buttons.find((each) => each.dataset.keys.split(" ").includes(name));
    if (!button && !Object.hasOwn(commands, name)) return;
    event.preventDefault();
    if (event.repeat && !REPEATING.test(name)) return;
    button ? button.click() : commands[name]();
  });
  // After a click with the mouse, Space should go on, and not press that button again.
  addEventListener("click", (event) => {
    if (event.detail && document.activeElement.matches("button:not(dialog *), body")) byId("stage").focus();
  });
}

function nameOf({ key, code, ctrlKey, metaKey, altKey, shiftKey }) {
  const isOtherAlphabet = /^\p{L}$/u.test(key) && !/^[a-z]$/i.test(key) && code.startsWith("Key");
  const letter = /^[a-z]$/i.test(key) ? key : isOtherAlphabet && !altKey ? code.at(-1) : "";
  const control = (ctrlKey && !altKey) || metaKey ? "Control+" : ""; // with Alt, it is the AltGr of [ and ]
  if (letter) return `${control}${altKey ? "Alt+" : ""}${shiftKey ? "Shift+" : ""}${letter.toLowerCase()}`;
  return control + (altKey && key.length > 1 ? "Alt+" : "") + (key === " " ? "Space" : key);
}
