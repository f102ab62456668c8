// The user's commands are carried out one at a time, in order, however fast they come.

export class Turns extends EventTarget {
  #waiting = 0;
  #last = Promise.resolve();

  get isBusy() {
    return this.#waiting > 0;
  }

  take(work) {
    this.#count(1);
    const result = this.#last.then(work).finally(() => this.#count(-1));
    this.#last = result.catch(() => {});
    return result;
  }

  #count(change) {
    this.#waiting += change;
    this.dispatchEvent(new Event("progress"));
  }
}
