// The picture with its outlines, and the camera that moves over it.

import { byId, settings } from "./dom.js";
import { TileLayer } from "./tiles.js";

const GREATEST_ZOOM = 32, GREATEST_GLIDE_ZOOM = 3, GLIDE_MS = 180, SHARE_OF_VIEW = 0.3;

export class Viewer extends EventTarget {
  /** The sample's point at the middle of the stage, and how many of the page's pixels one of its own takes. */
  camera = { x: 0, y: 0, zoom: 1 };
  view = 0;
  showsOutlines = true;
  isComplete = false;
  #stage = byId("stage");
  #canvas = byId("picture");
  #sample = null;
  #isScheduled = false;
  #isFitted = true;
  #glide = null;

  constructor() {
    super();
    new ResizeObserver(() => (this.#isFitted && this.#sample ? this.fit() : this.redraw())).observe(this.#stage);
  }

  /** Show this state of a sample, or nothing. */
  show(sample) {
    const earlier = this.#sample;
    this.#sample = sample;
    if (!sample) return this.redraw();
    if (sample.name !== earlier?.name || `${sample.shape}` !== `${earlier.shape}`) {
      this.pictures = new TileLayer("picture", sample.shape, () => this.redraw(), { opaque: true });
      this.outlines = new TileLayer("outlines", sample.shape, () => this.redraw(), { opaque: false });
      this.view = 0;
      this.fit();
    }
    sample.changed.forEach((box) => this.outlines.invalidate(box));
    if (sample.changed.length || sample.picture_version !== earlier?.picture_version) this.redraw();
  }

  toSample([x, y]) {
    const { camera } = this, { clientWidth, clientHeight } = this.#stage;
    return [camera.x + (x - clientWidth / 2) / camera.zoom, camera.y + (y - clientHeight / 2) / camera.zoom];
  }

  toStage([x, y]) {
    const { camera } = this, { clientWidth, clientHeight } = this.#stage;
    return [(x - camera.x) * camera.zoom + clientWidth / 2, (y - camera.y) * camera.zoom + clientHeight / 2];
  }

  moveTo({ x, y, zoom }) {
    if (!this.#sample) return;
    const [height, width] = this.#sample.shape;
    this.camera = { x: clamp(x, 0, width), y: clamp(y, 0, height), zoom: this.#allowed(zoom) };
    this.#glide = null;
    this.#isFitted = false;
    this.redraw();
  }

  fit() {
    if (!this.#sample) return;
    const [height, width] = this.#sample.shape;
    this.moveTo({ x: width / 2, y: height / 2, zoom: this.#fittingZoom() });
    this.#isFitted = true;
  }

  pan(across, down) {
    const { x, y, zoom } = this.camera;
    this.moveTo({ x: x + across / zoom, y: y + down / zoom, zoom });
  }

  /** The point of the stage stays where it is. */
  zoomBy(factor, at = this.toStage([this.camera.x, this.camera.y])) {
    if (!this.#sample) return;
    const [x, y] = this.toSample(at), zoom = this.#allowed(this.camera.zoom * factor);
    const kept = this.camera.zoom / zoom;
    this.moveTo({ x: x + (this.camera.x - x) * kept, y: y + (this.camera.y - y) * kept, zoom });
  }

  /** Bring a box to the middle, with its surroundings. */
  glideTo([top, left, bottom, right]) {
    const zoom = SHARE_OF_VIEW * this.#zoomToHold(bottom - top, right - left), from = this.camera;
    this.moveTo({ x: (left + right) / 2, y: (top + bottom) / 2, zoom: clamp(zoom, this.#fittingZoom(), GREATEST_GLIDE_ZOOM) });
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
    this.#glide = { from, to: this.camera, start: performance.now() };
    this.camera = from;
  }

  redraw() {
    this.isComplete = false;
    this.dispatchEvent(new Event("progress"));
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    requestAnimationFrame(() => {
      this.#isScheduled = false;
      this.#draw();
    });
  }

  #draw() {
    const context = clearedContext(this.#canvas);
    if (this.#glide) this.#advanceGlide();
    const isComplete = !this.#sample || this.#drawLayers(context);
    this.isComplete = isComplete && !this.#glide;
    this.dispatchEvent(new Event("drawn"));
    this.dispatchEvent(new Event("progress"));
    if (this.#glide) this.redraw();
  }

  #drawLayers(context) {
    const { name: sample, shape, views, picture_version: version, typical_px: typical } = this.#sample;
    const [left, top] = this.toSample([0, 0]);
    const [right, bottom] = this.toSample([this.#stage.clientWidth, this.#stage.clientHeight]);
    const inView = [top, left, bottom, right], { zoom } = this.camera;
    const octaves = -Math.log2(zoom * devicePixelRatio);
    const coarsest = Math.max(Math.ceil(Math.log2(Math.max(...shape) / settings.tilePx)), 0);
    const place = ([top, left, bottom, right]) => {
      const corners = [...this.toStage([left, top]), ...this.toStage([right, bottom])];
      const [x, y, lastX, lastY] = corners.map((value) => Math.round(value * devicePixelRatio));
      return [x, y, lastX - x, lastY - y];
    };
    const pictures = (level, view) => this.pictures.covering(inView, level, { sample, version, view: view % views.length });

    const level = clamp(Math.floor(octaves + 0.3), 0, coarsest);
    pictures(coarsest, this.view);
    let isComplete = this.pictures.draw(context, pictures(level, this.view), place);
    if (this.showsOutlines) {
      const across = typical * zoom, line = across < 16 ? 0 : Math.round(devicePixelRatio * (across < 70 ? 1 : 1.6));
      const outlineLevel = clamp(Math.round(octaves), settings.finestLevel, coarsest);
      context.globalAlpha = clamp(across / 16, 0.35, 1); // from afar, lines would hide the picture
      isComplete &= this.outlines.draw(context, this.outlines.covering(inView, outlineLevel, { sample, line }), place);
      context.globalAlpha = 1;
    }
    if (isComplete && views.length > 1) pictures(level, this.view + 1);
    return Boolean(isComplete);
  }

  #advanceGlide() {
    const { from, to, start } = this.#glide, time = Math.min((performance.now() - start) / GLIDE_MS, 1);
    const part = time * (2 - time), between = (name) => from[name] + (to[name] - from[name]) * part;
    this.camera = { x: between("x"), y: between("y"), zoom: between("zoom") };
    if (time === 1) this.#glide = null;
  }

  #zoomToHold(height, width) {
    return Math.min(this.#stage.clientHeight / height, this.#stage.clientWidth / width);
  }

  #fittingZoom() {
    return Math.min(0.98 * this.#zoomToHold(...this.#sample.shape), GREATEST_ZOOM);
  }

  #allowed(zoom) {
    return clamp(zoom, this.#fittingZoom() / 2, GREATEST_ZOOM);
  }
}

/** Of a canvas that has just as many pixels as it takes on the screen. */
export function clearedContext(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  context.resetTransform();
  context.clearRect(0, 0, width, height);
  return context;
}

const clamp = (value, least, most) => Math.max(least, Math.min(value, most));
