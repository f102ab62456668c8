// Asks for the lengths that go with a scale or a quadrat.

import { byId, counted } from "./dom.js";

for (const button of document.querySelectorAll("[data-close]")) {
  button.onclick = () => button.closest("dialog").close();
}

/** `submit` gets what was typed. If it throws, the dialog stays, and says why. Resolves when it is closed. */
export function ask(dialog, submit) {
  const form = dialog.querySelector("form"),
    error = dialog.querySelector(".error");
  let isSubmitting = false;
  error.textContent = "";
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (isSubmitting) return;
    isSubmitting = true;
    const typed = new FormData(form);
    try {
      await submit({ texts: typed.getAll("text"), wholeFolder: typed.has("wholeFolder") });
      dialog.close();
    } catch (refusal) {
      error.textContent = refusal.message;
    }
    isSubmitting = false;
  };
  dialog.showModal();
  form.querySelector("input").select();
  return new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
}

export function offerWholeFolder({ folder, others = 0, unlike } = {}) {
  const choice = byId("whole-folder");
  const caution = unlike
    ? ` Take care: ${unlike} of them ${unlike > 1 ? "differ" : "differs"} from this in width or height.`
    : "";
  choice.hidden = !others;
  choice.querySelector("input").checked = false;
  choice.querySelector("span").textContent =
    `Also for the ${counted(others, "other sample")} in the folder ${folder}.${caution}`;
}
