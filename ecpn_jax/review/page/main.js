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
import { overlap } from "./tiles.js";
import { Tour } from "./touring.js";
import { Turns } from "./turns.js";
import { Viewer } from "./viewer.js";

const PAN_PX = 120,
  ZOOM_STEP = 1.5,
  ADDRESS_MS = 300;

const review = new Review(),
  turns = new Turns();
const viewer = new Viewer(),
  marks = new Marks(viewer),
  tour = new Tour(review, viewer, marks);
const gestures = new Gestures(viewer, marks, { finish: finishGesture, point: () => pointing.update() });
const pointing = new Pointing(viewer, marks, gestures, () => review.sample);
let chosenClass = null,
  isNaming = false,
  addressTimer;

/** A command that waits for those before it, and says why if it is refused. */
function inTurn(work) {
  return (...given) =>
    turns
      .take(() => work(...given))
      .catch((refusal) => panels.showMessage(refusal.message, { isRefusal: true }));
}

async function act(action, order) {
  panels.showMessage((await review.send(`do/${action}`, order)).done);
}

function finishGesture(tool, points, hasShift) {
  const drawnOn = review.sample?.name;
  const there = (work) => () => {
    if (drawnOn !== review.name) throw new Error("That was not done, as another sample was being opened.");
    return work();
  };
  if (tool === "scale" || tool === "quadrat") {
    return askForLengths(tool, (typed) => turns.take(there(() => act(tool, { points, ...typed }))));
  }
  return inTurn(there(() => applyGesture(tool, points, hasShift)))();
}

function applyGesture(tool, points, hasShift) {
  if (tool === "look") return tour.selectAt(points[0]);
  tour.select(null);
  if (tool === "add") return act(points.length > 1 ? "draw" : "add", { points });
  if (tool === "leave-out") return act(hasShift ? "take-in" : tool, { points });
  if (tool !== "name") return act(tool, { points });
  if (chosenClass === null) throw new Error("First choose a class on the right, or type a new one.");
  return act(tool, { points, texts: [chosenClass] });
}

async function askForLengths(tool, submit) {
  offerWholeFolder();
  byId("replaces-quadrat").hidden = !review.sample?.quadrat;
  if (tool === "scale") getJson("beside", { sample: review.name }).then(offerWholeFolder, () => {});
  await ask(byId(`${tool}-dialog`), submit);
  if (gestures.tool === tool) chooseTool("look");
}

function chooseTool(tool) {
  gestures.cancel();
  gestures.tool = byId("stage").dataset.tool = tool;
  for (const button of document.querySelectorAll("button[data-tool]")) {
    button.ariaPressed = button.dataset.tool === tool;
    if (button.dataset.tool === tool) byId("hint").textContent = button.title;
  }
  pointing.update();
  isNaming ||= tool === "name";
  if (isNaming && review.sample?.predicted) seek("classes");
}

/** A selected grain gets the class at once. With none, clicks will give it. */
async function chooseClass(name) {
  const grain = tour.selected;
  chosenClass = name;
  isNaming = true;
  panels.showClasses(review.sample.classes, chosenClass, inTurn(chooseClass));
  if (!grain?.label) return chooseTool("name");
  await act("name", { points: [grain.point], texts: [name] });
  tour.select({ ...grain, class: name });
}

/** Once the user names grains, Next turns to the uncertain classes as soon as there are any. */
function seek(goal) {
  isNaming = false;
  tour.seek(goal);
}

function actOnSelected(action, isFit, otherwise) {
  if (!tour.selected || !isFit(tour.selected)) throw new Error(otherwise);
  return act(action, { points: [tour.selected.point] });
}

/** Undo or redo, and go to the change if it is out of sight. */
async function travel(action) {
  await act(action);
  const [box] = review.sample.changed;
  if (box?.[2] && !overlap(box, viewer.boxInView)) viewer.glideTo(box);
}

function stepSample(by) {
  const sample = review.samples[review.samples.findIndex(({ name }) => name === review.name) + by];
  if (!sample) throw new Error(`This is the ${by > 0 ? "last" : "first"} sample.`);
  return review.open(sample.name);
}

function flip(by) {
  const { length } = review.sample?.views ?? [0];
  viewer.view = (viewer.view + by + length) % length;
  if (review.sample) panels.showView(review.sample, viewer.view);
  viewer.redraw();
}

function showState() {
  const { sample } = review;
  if (isNaming && sample?.predicted) seek("classes");
  viewer.show(sample);
  tour.follow(sample);
  marks.set({ quadrat: sample?.quadrat });
  if (!sample) {
    gestures.cancel();
    show(byId("problem"), "");
    panels.showOpening(review.name);
    return showSamples();
  }
  panels.showSample(sample);
  panels.showView(sample, viewer.view);
  panels.showClasses(sample.classes, chosenClass, inTurn(chooseClass));
}

function showSamples() {
  panels.showSamples(
    review.samples,
    review.name,
    inTurn((name) => review.open(name)),
  );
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
    if (review.name !== null)
      history.replaceState(null, "", `#${new URLSearchParams({ sample: review.name, at })}`);
  }, ADDRESS_MS);
}

async function begin() {
  const address = new URLSearchParams(location.hash.slice(1));
  await review.listSamples();
  const names = review.samples.map(({ name }) => name);
  await review.open([address.get("sample"), settings.first, names[0]].find((name) => names.includes(name)));
  const [x, y, zoom] = (address.get("at") ?? "").split(" ").map(Number);
  if (x + y + zoom > 0 && review.name === address.get("sample")) viewer.moveTo({ x, y, zoom });
  review.keepWatch(turns);
}

const buttons = {
  undo: () => gestures.dropLastClick() || inTurn(travel)("undo"),
  redo: inTurn(() => travel("redo")),
  unscale: inTurn(() => act("unscale")),
  checked: inTurn(() => act(review.sample?.checked ? "uncheck" : "check")),
  next: inTurn(() => (gestures.leave(), tour.next())),
  back: inTurn(() => (gestures.leave(), tour.back())),
  flip: () => flip(1),
  fit: () => viewer.fit(),
  help: () => byId("help-dialog").showModal(),
  outlines: () => {
    byId("outlines").ariaPressed = viewer.showsOutlines = !viewer.showsOutlines;
    viewer.redraw();
  },
};
const commands = {
  "Delete Backspace": inTurn(() =>
    actOnSelected("delete", (grain) => grain.label, "First click a grain, or press Space."),
  ),
  Enter: inTurn(() =>
    tour.goal === "classes" && tour.selected?.predicted
      ? chooseClass(tour.selected.predicted[0])
      : actOnSelected(
          "add",
          (grain) => !grain.label,
          "Enter takes the missed grain or the class that Next offers.",
        ),
  ),
  g: () => seek(tour.goal === "classes" ? "outlines" : "classes"),
  Escape: () => gestures.cancel() || (tour.select(null), chooseTool("look")),
  "[ PageUp": inTurn(() => stepSample(-1)),
  "] PageDown": inTurn(() => stepSample(1)),
  "+ =": () => viewer.zoomBy(ZOOM_STEP),
  "-": () => viewer.zoomBy(1 / ZOOM_STEP),
  "Shift+f": () => flip(-1),
  "Shift+c": () => byId("new-class").querySelector("input").focus(),
  u: inTurn(() => chooseClass("")),
  ArrowLeft: () => viewer.pan(-PAN_PX, 0),
  ArrowRight: () => viewer.pan(PAN_PX, 0),
  ArrowUp: () => viewer.pan(0, -PAN_PX),
  ArrowDown: () => viewer.pan(0, PAN_PX),
};
for (let number = 1; number <= 9; number++) {
  commands[number] = inTurn(
    () => review.sample?.classes[number - 1] && chooseClass(review.sample.classes[number - 1][0]),
  );
}

for (const [id, work] of Object.entries(buttons)) byId(id).onclick = work;
for (const button of document.querySelectorAll("button[data-tool]"))
  button.onclick = () => chooseTool(button.dataset.tool);
for (const button of document.querySelectorAll("[data-goal]"))
  button.onclick = () => seek(button.dataset.goal);
byId("new-class").onsubmit = (event) => {
  const name = new FormData(event.target).get("name");
  event.preventDefault();
  event.target.reset();
  byId("stage").focus();
  inTurn(async () => chooseClass((await review.send("class", { name })).name))();
};
listenToKeys(
  Object.fromEntries(
    Object.entries(commands).flatMap(([keys, work]) => keys.split(" ").map((key) => [key, work])),
  ),
);
review.addEventListener("state", showState);
review.addEventListener("samples", showSamples);
review.addEventListener("problem", showProblem);
viewer.addEventListener("moved", noteCamera);
viewer.addEventListener("progress", () => viewer.isComplete && pointing.update());
for (const part of [turns, viewer]) {
  part.addEventListener("progress", () => {
    document.body.ariaBusy = turns.isBusy || !viewer.isComplete;
  });
}
panels.showLegend();
chooseTool("look");
tour.seek("outlines");
byId("stage").focus();
inTurn(begin)();
