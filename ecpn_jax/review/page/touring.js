// The selected grain, and the way from one doubtful place to the next.

import { showGoal, showSelection } from "./panels.js";
import { getJson } from "./requests.js";
import { overlap } from "./tiles.js";

export class Tour {
  /** A grain, or with no label an offered one. Its `point` is where a click would hit it. */
  selected = null;
  /** What Next looks for: doubtful "outlines", or uncertain "classes". */
  goal = "outlines";
  #visited = [];
  #place = -1;
  #isAtEnd = false;

  constructor(review, viewer, marks) {
    Object.assign(this, { review, viewer, marks });
  }

  /** Keep up with a new state of the sample, or with none. */
  follow(sample) {
    if (!sample) {
      this.#forgetWay();
      this.select(null);
    } else if (this.selected && sample.changed.some((box) => overlap(box, this.selected.box))) {
      this.select(null);
    }
  }

  seek(goal) {
    if (goal !== this.goal) this.#forgetWay();
    showGoal((this.goal = goal));
  }

  select(grain) {
    this.marks.set({ selected: (this.selected = grain) });
    showSelection(grain, this.goal);
  }

  async selectAt(point, options = {}) {
    const [x, y] = point.map(Math.floor);
    const { grain } = await getJson("grain", { sample: this.review.name, x, y, ...options });
    this.select(grain && { ...grain, point });
  }

  async next() {
    if (this.#place < this.#visited.length - 1) return this.#revisit(this.#place + 1);
    const asked = { passed: this.#isAtEnd ? null : this.#visited.at(-1)?.key, afresh: this.#isAtEnd };
    const { stop } = await this.review.send(this.goal === "classes" ? "next-class" : "next", asked);
    this.#isAtEnd = !stop;
    this.select(stop);
    if (!stop) {
      this.viewer.fit();
      throw new Error("You have seen every place. K marks the sample as checked, and Space starts again.");
    }
    this.#place = this.#visited.push(stop) - 1;
    this.viewer.glideTo(stop.box);
  }

  async back() {
    if (this.#place > 0) await this.#revisit(this.#place - 1);
  }

  #forgetWay() {
    this.#visited = [];
    this.#place = -1;
    this.#isAtEnd = false;
  }

  /** It may have been edited since. */
  async #revisit(place) {
    const { box, point, label } = this.#visited[(this.#place = place)];
    this.viewer.glideTo(box);
    await this.selectAt(point, label ? {} : { propose: 1 });
  }
}
