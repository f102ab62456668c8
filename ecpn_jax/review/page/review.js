// The samples and the open one's state, as the server has them. Requests that change things go one at a time.

import { getJson, post, Unreachable } from "./requests.js";

const POLL_MS = 1000;

export class Review extends EventTarget {
  samples = [];
  /** The chosen sample's name, and its state once that has come. */
  name = null;
  sample = null;
  /** Why the state could not be had the last time, if it could not. */
  problem = "";
  #waiting = 0;
  #queue = Promise.resolve();

  get isBusy() {
    return this.#waiting > 0;
  }

  /** Samples keep their places when they are checked, so that the list does not jump. */
  async listSamples() {
    const { samples } = await getJson("samples");
    const places = new Map(this.samples.map(({ name }, place) => [name, place]));
    const place = ({ name }) => places.get(name) ?? places.size;
    this.samples = samples.sort((one, other) => place(one) - place(other));
    this.#tell("samples");
  }

  open(name) {
    return this.#inTurn(async () => {
      Object.assign(this, { name, sample: null, problem: "" });
      this.#tell("state");
      await this.#refresh();
    });
  }

  /** Rejects with the server's reason if it refuses. */
  send(path, body = {}) {
    const { name } = this;
    return this.#inTurn(async () => {
      if (this.sample?.name !== name) throw new Error(this.problem || "The sample is not open yet.");
      try {
        const answer = await post(path, this.#query(), body);
        this.#take(answer.state);
        return answer;
      } catch (refusal) {
        await this.#refresh();
        throw refusal instanceof Unreachable ? new Error("That was not saved, as the server has stopped.") : refusal;
      }
    });
  }

  /** Follow what other tabs and programs do. */
  async keepWatch() {
    for (;;) {
      await new Promise((resume) => setTimeout(resume, POLL_MS));
      if (this.name !== null && !document.hidden && !this.isBusy) await this.#refresh();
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

  #inTurn(work) {
    this.#waiting += 1;
    this.#tell("progress");
    const result = this.#queue.then(work).finally(() => {
      this.#waiting -= 1;
      this.#tell("progress");
    });
    this.#queue = result.catch(() => {});
    return result;
  }

  #tell(what) {
    this.dispatchEvent(new Event(what));
  }
}
