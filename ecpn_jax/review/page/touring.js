// The selected grain, and the way from one doubtful place to the next.

import { showMessage, showSelection } from "./panels.js";
import { getJson } from "./requests.js";
import { overlap } from "./tiles.js";

export class Tour {
  /** A grain, or with no label an offered one. Its `point` is where a click would hit it. */
  selected = null;
  #visited = [];
  #place = -1;
  #isAtEnd = false;
  #moving = Promise.resolve();

  constructor(review, viewer, marks) {
    Object.assign(this, { review, viewer, marks });
  }

  /** Keep up with a new state of the sample, or with none. */
  follow(sample) {
    if (!sample) {
      this.#visited = [];
      this.#place = -1;
      this.#isAtEnd = false;
      this.select(null);
    } else if (this.selected && sample.changed.some((box) => overlap(box, this.selected.box))) {
      this.select(null);
    }
  }

  select(grain) {
    this.marks.set({ selected: (this.selected = grain) });
    showSelection(grain);
  }

  async selectAt(point) {
    const [x, y] = point.map(Math.floor), { grain } = await getJson("grain", { sample: this.review.name, x, y });
    this.select(grain && { ...grain, point });
  }

  next() {
    return this.#inTurn(async () => {
      if (this.#place < this.#visited.length - 1) return this.#revisit(this.#place + 1);
      const asked = { passed: this.#isAtEnd ? null : this.#visited.at(-1)?.key, afresh: this.#isAtEnd };
      const { stop } = await this.review.send("next", asked);
      this.#isAtEnd = !stop;
      this.select(stop);
      if (stop) {
        this.#place = this.#visited.push(stop) - 1;
        return this.viewer.glideTo(stop.box);
      }
      this.viewer.fit();
      showMessage("You have seen every place. K marks the sample as checked, and Space starts again.", { isRefusal: true });
    });
  }

  back() {
    return this.#inTurn(() => this.#place > 0 && this.#revisit(this.#place - 1));
  }

  /** Run `work` on what is selected once any move has ended, as keys may come faster than the server answers. */
  withSelected(work) {
    return this.#inTurn(() => work(this.selected));
  }

  /** It may have been edited since. */
  async #revisit(place) {
    const { box, point } = this.#visited[(this.#place = place)];
    this.viewer.glideTo(box);
    await this.selectAt(point);
  }

  #inTurn(work) {
    const result = this.#moving.then(work);
    this.#moving = result.catch(() => {});
    return result;
  }
}
