// Joins the parts: what each gesture, button and key does.

import { ask, offerWholeFolder } from "./dialogs.js";
import { byId, settings, show } from "./dom.js";
import { Gestures } from "./gestures.js";
import { listenToKeys } from "./keys.js";
import { Marks } from "./marks.js";
import * as panels from "./panels.js";
import { Pointing } from "./pointing.js";
import { getJson } from "./requests.js";
import { Review } from "./review.js";
import { Tour } from "./touring.js";
import { Viewer } from "./viewer.js";

const PAN_PX = 120, ZOOM_STEP = 1.5, ADDRESS_MS = 300;

const review = new Review(), viewer = new Viewer(), marks = new Marks(viewer), tour = new Tour(review, viewer, marks);
const gestures = new Gestures(viewer, marks, { finish: reporting(finishGesture), point: () => pointing.update() });
const pointing = new Pointing(viewer, marks, gestures, () => review.sample);
let chosenClass = null, addressTimer;

function reporting(work) {
  return async (...given) => {
    try {
      await work(...given);
    } catch (refusal) {
      panels.showMessage(refusal.message, { isRefusal: true });
    }
  };
}

async function act(action, order) {
  panels.showMessage((await review.send(`do/${action}`, order)).done);
}

async function finishGesture(tool, points, event) {
  if (tool === "look") return tour.selectAt(points[0]);
  if (tool === "add") return act(points.length > 1 ? "draw" : "add", { points });
  if (tool === "leave-out") return act(event.shiftKey ? "take-in" : tool, { points });
  if (tool === "name" && chosenClass === null) throw new Error("First choose a class on the right, or type a new one.");
  if (tool === "name") return act(tool, { points, texts: [chosenClass] });
  if (tool !== "scale" && tool !== "quadrat") return act(tool, { points });
  if (tool === "scale") offerWholeFolder(await getJson("beside", { sample: review.name }));
  await ask(byId(`${tool}-dialog`), (typed) => act(tool, { points, ...typed }));
  chooseTool("look");
}

function chooseTool(tool) {
  gestures.cancel();
  gestures.tool = byId("stage").dataset.tool = tool;
  for (const button of document.querySelectorAll("button[data-tool]")) {
    button.ariaPressed = button.dataset.tool === tool;
    if (button.dataset.tool === tool) byId("hint").textContent = button.title;
  }
  pointing.update();
}

/** A selected grain gets the class at once. With none, clicks will give it. */
function chooseClass(name) {
  chosenClass = name;
  panels.showClasses(review.sample.classes, chosenClass, reporting(chooseClass));
  return tour.withSelected((grain) => (grain?.label ? act("name", { points: [grain.point], texts: [name] }) : chooseTool("name")));
}

function actOnSelected(action, isFit, otherwise) {
  return tour.withSelected((grain) => {
    if (!grain || !isFit(grain)) throw new Error(otherwise);
    return act(action, { points: [grain.point] });
  });
}

function openSample(name) {
  gestures.cancel();
  return review.open(name);
}

function stepSample(by) {
  const sample = review.samples[review.samples.findIndex(({ name }) => name === review.name) + by];
  if (!sample) throw new Error(`This is the ${by > 0 ? "last" : "first"} sample.`);
  return openSample(sample.name);
}

function flip(by) {
  const { length } = review.sample?.views ?? [0];
  viewer.view = (viewer.view + by + length) % length;
  if (review.sample) panels.showView(review.sample, viewer.view);
  viewer.redraw();
}

function showState() {
  const { sample } = review;
  viewer.show(sample);
  tour.follow(sample);
  marks.set({ quadrat: sample?.quadrat });
  if (!sample) {
    show(byId("problem"), "");
    panels.showOpening(review.name);
    return showSamples();
  }
  panels.showSample(sample);
  panels.showView(sample, viewer.view);
  panels.showClasses(sample.classes, chosenClass, reporting(chooseClass));
}

function showSamples() {
  panels.showSamples(review.samples, review.name, openSample);
}

function showProblem() {
  show(byId("problem"), review.problem);
  byId("saved").textContent = "";
  if (!review.sample) byId("view").textContent = "";
  review.listSamples().catch(() => {});
}

/** The address holds the sample and the camera, so that a reload comes back to them. */
function noteCamera() {
  const at = (byId("stage").dataset.camera = Object.values(viewer.camera).join(" "));
  clearTimeout(addressTimer);
  addressTimer = setTimeout(() => {
    if (review.name !== null) history.replaceState(null, "", `#${new URLSearchParams({ sample: review.name, at })}`);
  }, ADDRESS_MS);
}

async function begin() {
  const address = new URLSearchParams(location.hash.slice(1));
  await review.listSamples();
  const names = review.samples.map(({ name }) => name);
  await review.open([address.get("sample"), settings.first, names[0]].find((name) => names.includes(name)));
  const [x, y, zoom] = (address.get("at") ?? "").split(" ").map(Number);
  if (x + y + zoom > 0 && review.name === address.get("sample")) viewer.moveTo({ x, y, zoom });
  review.keepWatch();
}

const buttons = {
  undo: () => act("undo"),
  redo: () => act("redo"),
  unscale: () => act("unscale"),
  checked: () => act(review.sample?.checked ? "uncheck" : "check"),
  next: () => (gestures.leave(), tour.next()),
  back: () => (gestures.leave(), tour.back()),
  flip: () => flip(1),
  fit: () => viewer.fit(),
  help: () => byId("help-dialog").showModal(),
  outlines: () => {
    byId("outlines").ariaPressed = viewer.showsOutlines = !viewer.showsOutlines;
    viewer.redraw();
  },
};
const commands = {
  "Delete Backspace": () => actOnSelected("delete", (grain) => grain.label, "Select a grain first, by a click or with Next."),
  Enter: () => actOnSelected("add", (grain) => !grain.label, "Enter adds a missing grain when Next offers one."),
  Escape: () => gestures.cancel() || (tour.select(null), chooseTool("look")),
  "[ PageUp": () => stepSample(-1),
  "] PageDown": () => stepSample(1),
  "+ =": () => viewer.zoomBy(ZOOM_STEP),
  "-": () => viewer.zoomBy(1 / ZOOM_STEP),
  "Shift+f": () => flip(-1),
  ArrowLeft: () => viewer.pan(-PAN_PX, 0),
  ArrowRight: () => viewer.pan(PAN_PX, 0),
  ArrowUp: () => viewer.pan(0, -PAN_PX),
  ArrowDown: () => viewer.pan(0, PAN_PX),
};
for (let number = 1; number <= 9; number++) {
  commands[number] = () => review.sample?.classes[number - 1] && chooseClass(review.sample.classes[number - 1][0]);
}

for (const [id, work] of Object.entries(buttons)) byId(id).onclick = reporting(work);
for (const button of document.querySelectorAll("button[data-tool]")) button.onclick = () => chooseTool(button.dataset.tool);
byId("new-class").onsubmit = reporting(async (event) => {
  event.preventDefault();
  const { name } = await review.send("class", { name: new FormData(event.target).get("name") });
  event.target.reset();
  byId("stage").focus();
  await chooseClass(name);
});
listenToKeys(Object.fromEntries(
  Object.entries(commands).flatMap(([keys, work]) => keys.split(" ").map((key) => [key, reporting(work)])),
));
review.addEventListener("state", showState);
review.addEventListener("samples", showSamples);
review.addEventListener("problem", showProblem);
viewer.addEventListener("moved", noteCamera);
viewer.addEventListener("progress", () => viewer.isComplete && pointing.update());
for (const part of [review, viewer]) {
  part.addEventListener("progress", () => {
    document.body.ariaBusy = review.name === null || review.isBusy || !viewer.isComplete;
  });
}
panels.showLegend();
chooseTool("look");
byId("stage").focus();
reporting(begin)();
