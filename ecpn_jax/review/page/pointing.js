// The grain under the pointer: its outline, and its sizes beside it.

import { byId, element, percent, threeDigits } from "./dom.js";
import { contains } from "./marks.js";
import { getJson } from "./requests.js";

const OFFSET_PX = 18;

export class Pointing {
  #grain = null;
  #asked = null;
  #isAsking = false;

  constructor(viewer, marks, gestures, currentSample) {
    Object.assign(this, { viewer, marks, gestures, currentSample });
  }

  async update() {
    const { pointer, isDragging, tool } = this.gestures,
      sample = this.currentSample();
    if (!pointer || !sample || isDragging || ["scale", "quadrat"].includes(tool)) {
      this.#asked = null;
      return this.#show(null);
    }
    const point = this.viewer.toSample(pointer),
      [x, y] = point.map(Math.floor);
    const query = { sample: sample.name, x, y, ...(tool === "add" && { propose: 1 }) };
    const version = `${sample.revision} ${sample.predictions_version}`;
    const asked = JSON.stringify([version, query]);
    const isKnown = this.#grain?.label && this.#grain.version === version && contains(this.#grain, point);
    if (isKnown || asked === this.#asked) return this.#show(this.#grain);
    if (this.#isAsking) return;
    this.#isAsking = true;
    const { grain } = await getJson("grain", query).catch(() => ({}));
    this.#isAsking = false;
    this.#asked = asked;
    this.#show(grain ? { ...grain, version, unit: sample.unit } : null);
    this.update();
  }

  #show(grain) {
    const tip = byId("tip"),
      stage = byId("stage"),
      { pointer } = this.gestures;
    if (grain !== this.#grain) {
      this.marks.set({ pointed: (this.#grain = grain) });
      tip.replaceChildren(
        ...(grain?.label ? factsOf(grain) : []).flat().map((text) => element("span", {}, text)),
      );
    }
    tip.hidden = !(grain?.label && pointer);
    if (tip.hidden) return;
    const beside = (at, size, room) =>
      `${at + OFFSET_PX + size < room ? at + OFFSET_PX : at - OFFSET_PX - size}px`;
    tip.style.left = beside(pointer[0], tip.offsetWidth, stage.clientWidth);
    tip.style.top = beside(pointer[1], tip.offsetHeight, stage.clientHeight);
  }
}

function factsOf(grain) {
  const facts = [[`grain ${grain.label}`, grain.kind ?? "outside the quadrat"]];
  if (grain.class) facts.push(["class", grain.class]);
  if (grain.predicted) facts.push(["predicted", `${grain.predicted[0]}, ${percent(grain.predicted[1])}`]);
  if (grain.lengths) {
    facts.push(...grain.lengths.map(([name, length]) => [name, `${threeDigits(length)} ${grain.unit}`]));
    facts.push(["area", `${threeDigits(grain.area)} ${grain.unit}²`], ["weight", percent(grain.share)]);
  }
  if (grain.confidence !== null) facts.push(["confidence", grain.confidence.toFixed(2)]);
  return facts;
}
