// The samples and the open one's state, as the server has them.

import { getJson, post, Unreachable } from "./requests.js";

const POLL_MS = 1000,
  EAGER_POLL_MS = 100;

export class Review extends EventTarget {
  samples = [];
  /** The chosen sample's name, and its state once that has come. */
  name = null;
  sample = null;
  /** Why the state could not be had the last time, if it could not. */
  problem = "";

  /** Samples keep their places when they are checked, so that the list does not jump. */
  async listSamples() {
    const { samples } = await getJson("samples");
    const places = new Map(this.samples.map(({ name }, place) => [name, place]));
    const place = ({ name }) => places.get(name) ?? places.size;
    this.samples = samples.sort((one, other) => place(one) - place(other));
    this.#tell("samples");
  }

  async open(name) {
    Object.assign(this, { name, sample: null, problem: "" });
    this.#tell("state");
    await this.#refresh();
  }

  /** Rejects with the server's reason if it refuses. */
  async send(path, body = {}) {
    if (!this.sample) throw new Error(this.problem);
    try {
      const answer = await post(path, this.#query(), body);
      this.#take(answer.state);
      return answer;
    } catch (refusal) {
      await this.#refresh();
      throw refusal instanceof Unreachable
        ? new Error("That may not be saved, as the server has stopped.")
        : refusal;
    }
  }

  /** Follow what other tabs and programs do, and the predictions as they come. */
  async keepWatch(turns) {
    for (let last = performance.now(); ;) {
      await new Promise((resume) => setTimeout(resume, EAGER_POLL_MS));
      if (performance.now() < last + POLL_MS && !this.sample?.is_predicting) continue;
      last = performance.now();
      if (this.name !== null && !document.hidden && !turns.isBusy) await this.#refresh();
    }
  }

  async #refresh() {
    const { name } = this;
    try {
      this.#take((await getJson("state", this.#query())).state);
    } catch (error) {
      if (name !== this.name) return;
      this.problem = error.message;
      this.#tell("problem");
    }
  }

  #take(state) {
    if (state.name !== this.name || state.revision < this.sample?.revision) return;
    const listed = this.samples.find(({ name }) => name === state.name);
    if (this.sample?.is_behind && !state.is_behind) this.listSamples().catch(() => {});
    Object.assign(this, { sample: state, problem: "" });
    this.#tell("state");
    if (listed && listed.checked !== state.checked) {
      listed.checked = state.checked;
      this.#tell("samples");
    }
  }

  #query() {
    return { sample: this.name, revision: this.sample?.revision ?? 0 };
  }

  #tell(what) {
    this.dispatchEvent(new Event(what));
  }
}
