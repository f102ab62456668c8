// All that the page says around the picture.

import { drawCurves } from "./curve.js";
import { byId, counted, element, percent, settings, show, swatch, threeDigits } from "./dom.js";

const MESSAGE_MS = 1500,
  REFUSAL_MS = 6000,
  ROW_PX = 28;
let messageTimer;

export function showLegend() {
  const keys = settings.kindColours.map(([name, colour]) => element("span", {}, swatch(colour), name));
  byId("legend").replaceChildren(...keys);
}

export function showMessage(text, { isRefusal = false } = {}) {
  show(byId("message"), text);
  byId("message").classList.toggle("refusal", isRefusal);
  clearTimeout(messageTimer);
  messageTimer = setTimeout(() => show(byId("message"), ""), isRefusal ? REFUSAL_MS : MESSAGE_MS);
}

export function showOpening(name) {
  byId("name").textContent = name;
  byId("view").textContent = "opening…";
  for (const id of ["saved", "grains", "scale", "left", "curve"]) byId(id).replaceChildren();
  document.querySelectorAll("#percentiles dd").forEach((cell) => cell.replaceChildren());
}

export function showSample(sample) {
  byId("saved").textContent = sample.is_behind ? "Saved; updating the tables…" : "Saved";
  byId("checked").ariaPressed = sample.checked;
  for (const id of ["undo", "redo"])
    Object.assign(byId(id), { ariaDisabled: !sample[id], title: sample[id] ?? "" });
  byId("flip").disabled = sample.views.length < 2;
  show(byId("problem"), sample.problems.join(" "));
  byId("measure").textContent = `${sample.axis} in ${sample.unit}, by ${sample.weighting}`;
  for (const cell of document.querySelectorAll("[data-percent]")) {
    const size = sample.curve[cell.dataset.percent],
      change = size / sample.first_curve[cell.dataset.percent] - 1;
    cell.textContent = size ? threeDigits(size) : "–";
    cell.dataset.value = size ?? "";
    cell.nextElementSibling.textContent =
      Math.abs(change) >= 0.0005 ? `${change > 0 ? "+" : "−"}${percent(Math.abs(change))}` : "";
  }
  drawCurves(byId("curve"), sample.curve, sample.first_curve);
  byId("grains").textContent = counted(sample.grains, "grain");
  byId("scale").textContent = sample.pixel_size_mm
    ? `${Number(sample.pixel_size_mm.toPrecision(4))} mm a pixel, from ${sample.scale_source}`
    : "no scale yet";
  byId("unscale").hidden = !sample.has_own_scale;
  byId("left").textContent = sample.stops
    ? `${counted(sample.stops, "place")} not yet seen, with ${percent(sample.stake)} of the weight in doubt`
    : "You have seen every place.";
  byId("predicted").textContent = predictionsInWords(sample);
}

function predictionsInWords({ predicted, mean_probability, is_predicting, prediction_problem }) {
  if (predicted)
    return `${counted(predicted, "grain")} predicted, in paler tints, at a mean probability of ${percent(mean_probability)}`;
  if (is_predicting) return "Looking at the grains…";
  return (
    prediction_problem ||
    "Name grains of two classes, and the others are predicted. One may be “not a grain”."
  );
}

export function showGoal(goal) {
  for (const button of document.querySelectorAll("[data-goal]"))
    button.ariaPressed = button.dataset.goal === goal;
  byId("left").hidden = goal !== "outlines";
}

export function showView(sample, view) {
  const { views } = sample,
    index = view % views.length;
  const which =
    views.length > 1
      ? `${views[index]} (${index + 1} of ${views.length})`
      : views[0].replace("plane light", "");
  byId("view").textContent = sample.is_loading ? "preview; reading the images…" : which;
}

export function showSelection(selected, goal) {
  if (selected?.predicted && !selected.class && goal === "classes") {
    const [name, probability] = selected.predicted;
    const guess = `Grain ${selected.label} may be ${name} (${percent(probability)}).`;
    return show(byId("selection"), `${guess} Enter agrees; a number gives another class; Space goes on.`);
  }
  const doubt = selected?.doubt === undefined ? "" : `${percent(selected.doubt)} doubt, `;
  const text = selected?.label
    ? `Grain ${selected.label}${selected.class ? `, ${selected.class}` : ""}: ${doubt}${percent(selected.share ?? 0)} of the weight. Delete removes it; Space goes on.`
    : "A grain may have been missed here. Enter adds it; Space goes on.";
  show(byId("selection"), selected ? text : "");
}

export function showClasses(classes, chosen, choose) {
  const chip = (name, ...children) =>
    element(
      "button",
      { type: "button", ariaPressed: name === chosen, onclick: () => choose(name) },
      ...children,
    );
  const chips = classes.map(([name, count], index) =>
    chip(
      name,
      swatch(settings.classColours[index % settings.classColours.length]),
      name,
      element("span", { className: "note" }, `${count}`),
      index < 9 ? element("kbd", {}, `${index + 1}`) : "",
    ),
  );
  replaceIfChanged(
    byId("classes"),
    [classes, chosen],
    chips.length ? [...chips, chip("", "no class", element("kbd", {}, "U"))] : [],
  );
}

export function showSamples(samples, current, open) {
  byId("tally").textContent =
    `${samples.filter((sample) => sample.checked).length} of ${samples.length} checked`;
  const rows = samples.map(({ name, checked, doubt }) => {
    const state = element(
      "span",
      { className: checked ? "note done" : "note" },
      checked ? "✓ checked" : `${percent(doubt)} doubt`,
    );
    const properties = {
      type: "button",
      title: name,
      ariaCurrent: name === current,
      onclick: () => open(name),
    };
    return element("li", {}, element("button", properties, element("span", {}, name), state));
  });
  if (replaceIfChanged(byId("samples"), [samples, current], rows)) {
    const list = byId("samples"),
      top = list.querySelector("[aria-current=true]")?.offsetTop ?? 0;
    list.scrollTop = Math.min(top, Math.max(list.scrollTop, top + 2 * ROW_PX - list.clientHeight));
  }
}

/** A button that is replaced under the pointer would lose its click. */
function replaceIfChanged(parent, content, children) {
  if (parent.shown === JSON.stringify(content)) return false;
  parent.shown = JSON.stringify(content);
  if (parent.contains(document.activeElement)) byId("stage").focus();
  parent.replaceChildren(...children);
  return true;
}
