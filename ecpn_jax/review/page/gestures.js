// Turns the pointer's movements into panning, zooming and finished gestures, in the sample's pixels.

import { byId } from "./dom.js";

const CLICK_PX = 4,
  SLIP_PX = 9,
  DOUBLE_CLICK_MS = 400;
const WHEEL_RATE = 0.002,
  PINCH_RATE = 0.01,
  LINE_PX = 30;
const CLICKS_NEEDED = { look: 1, scale: 2, quadrat: 4 }; // with these tools, a drag pans
const LOOPS = ["add", "leave-out"];

const distance = (one, other) => Math.hypot(one[0] - other[0], one[1] - other[1]);

export class Gestures {
  tool = "look";
  /** Where the pointer is on the stage, or null. */
  pointer = null;
  #press = null;
  #clicks = [];
  #lastClick = null;

  /** `finish` gets the tool, the points and whether Shift was held; `point` is told when to look under the pointer. */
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
    stage.addEventListener(
      "wheel",
      (event) => {
        event.preventDefault();
        const travel =
          event.deltaY * (event.deltaMode ? LINE_PX : 1) * (event.ctrlKey ? PINCH_RATE : WHEEL_RATE);
        viewer.zoomBy(Math.exp(-Math.max(-0.5, Math.min(travel, 0.5))), place(event));
      },
      { passive: false },
    );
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

  /** Of a scale or a quadrat that is being clicked. Returns whether there was one. */
  dropLastClick() {
    const dropped = this.#clicks.pop();
    this.marks.set({ clicks: [...this.#clicks], stroke: [...this.#clicks] });
    return Boolean(dropped);
  }

  #begin(at, event) {
    const isMain = event.button === 0 && !event.ctrlKey; // on a Mac, that is the right button
    const pans = !isMain || this.tool in CLICKS_NEEDED;
    this.#press = {
      start: at,
      points: [this.viewer.toSample(at)],
      isMain,
      pans,
      hasMoved: false,
      shift: event.shiftKey,
    };
    this.pointer = at;
  }

  #move(at) {
    const press = this.#press,
      last = press?.hasMoved ? this.pointer : press?.start;
    this.pointer = at;
    if (press) press.hasMoved ||= distance(at, press.start) > CLICK_PX;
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
    const isNear = (point, reach) => distance(this.viewer.toStage(point), press.start) <= reach;
    const isClick = press.points.every((point) => isNear(point, SLIP_PX)),
      last = this.#lastClick;
    this.#lastClick = isClick ? { point: press.points[0], tool: this.tool, time: event.timeStamp } : null;
    if (!press.pans) this.marks.set({ stroke: [] });
    const isRepeat = isClick && last?.tool === this.tool && event.timeStamp - last.time < DOUBLE_CLICK_MS;
    if (isRepeat && isNear(last.point, CLICK_PX)) return;
    if (!press.pans) {
      const points = isClick && LOOPS.includes(this.tool) ? press.points.slice(0, 1) : press.points;
      return this.finish(this.tool, points, press.shift || event.shiftKey);
    }
    const clicks = [...this.#clicks, ...press.points],
      isFinished = clicks.length === CLICKS_NEEDED[this.tool];
    this.#clicks = isFinished ? [] : clicks;
    if (this.tool !== "look") this.marks.set({ clicks, stroke: clicks, isLoop: isFinished });
    if (isFinished) this.finish(this.tool, clicks);
  }
}
