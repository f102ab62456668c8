// Turns the pointer's movements into panning, zooming and finished gestures, in the sample's pixels.

import { byId } from "./dom.js";

const CLICK_PX = 4, WHEEL_RATE = 0.002, PINCH_RATE = 0.01, LINE_PX = 30;
const CLICKS_NEEDED = { look: 1, scale: 2, quadrat: 4 }; // with these tools, a drag pans
const LOOPS = ["add", "leave-out"];

export class Gestures {
  tool = "look";
  /** Where the pointer is on the stage, or null. */
  pointer = null;
  #press = null;
  #clicks = [];

  /** `finish` gets the tool, the points and the last event; `point` is told when to look under the pointer. */
  constructor(viewer, marks, { finish, point }) {
    Object.assign(this, { viewer, marks, finish, point });
    const stage = byId("stage");
    const place = (event) => {
      const { left, top } = stage.getBoundingClientRect();
      return [event.clientX - left, event.clientY - top];
    };
    stage.oncontextmenu = (event) => event.preventDefault();
    stage.onpointerdown = (event) => {
      if (!event.isPrimary) return this.cancel();
      stage.setPointerCapture(event.pointerId);
      this.#begin(place(event), event);
    };
    stage.onpointermove = (event) => event.isPrimary && this.#move(place(event));
    stage.onpointerup = (event) => this.#end(event);
    stage.onpointercancel = () => this.cancel();
    stage.onpointerleave = () => this.leave();
    stage.addEventListener("wheel", (event) => {
      event.preventDefault();
      const travel = event.deltaY * (event.deltaMode ? LINE_PX : 1) * (event.ctrlKey ? PINCH_RATE : WHEEL_RATE);
      viewer.zoomBy(Math.exp(-Math.max(-0.5, Math.min(travel, 0.5))), place(event));
    }, { passive: false });
  }

  get isDragging() {
    return Boolean(this.#press?.hasMoved);
  }

  /** Point at nothing until the pointer moves again. */
  leave() {
    if (!this.#press) this.pointer = null;
    this.point();
  }

  /** Returns whether a gesture was under way. */
  cancel() {
    const wasUnderWay = Boolean(this.#press || this.#clicks.length);
    this.#press = null;
    this.#clicks = [];
    this.marks.set({ stroke: [], clicks: [] });
    return wasUnderWay;
  }

  #begin(at, event) {
    const isMain = event.button === 0 && !event.ctrlKey; // on a Mac, that is the right button
    const pans = !isMain || this.tool in CLICKS_NEEDED;
    this.#press = { start: at, points: [this.viewer.toSample(at)], isMain, pans, hasMoved: false };
    this.pointer = at;
  }

  #move(at) {
    const press = this.#press, last = press?.hasMoved ? this.pointer : press?.start;
    this.pointer = at;
    if (press) press.hasMoved ||= Math.hypot(at[0] - press.start[0], at[1] - press.start[1]) > CLICK_PX;
    if (press?.hasMoved && press.pans) {
      this.viewer.pan(last[0] - at[0], last[1] - at[1]);
    } else if (press?.hasMoved) {
      press.points.push(this.viewer.toSample(at));
      this.marks.set({ stroke: [...press.points], isLoop: LOOPS.includes(this.tool) });
    } else if (this.#clicks.length) {
      this.marks.set({ stroke: [...this.#clicks, this.viewer.toSample(at)], isLoop: false });
    }
    this.point();
  }

  #end(event) {
    const press = this.#press;
    this.#press = null;
    if (!press?.isMain || (press.pans && press.hasMoved)) return;
    if (!press.pans) {
      this.marks.set({ stroke: [] });
      return this.finish(this.tool, press.points, event);
    }
    const clicks = [...this.#clicks, ...press.points], isFinished = clicks.length === CLICKS_NEEDED[this.tool];
    this.#clicks = isFinished ? [] : clicks;
    if (this.tool !== "look") this.marks.set({ clicks, stroke: clicks, isLoop: isFinished });
    if (isFinished) this.finish(this.tool, clicks, event);
  }
}
