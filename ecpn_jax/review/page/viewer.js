// The picture with its outlines, and the camera that moves over it.

import { byId, settings } from "./dom.js";
import { isUpToDate, overlap, TileLayer } from "./tiles.js";

const EVERYWHERE = [-1e7, -1e7, 1e7, 1e7];
const GREATEST_ZOOM = 32,
  GREATEST_GLIDE_ZOOM = 3,
  GLIDE_MS = 180,
  SHARE_OF_VIEW = 0.3;
const THIN_LINES_PX = 16,
  THICK_LINES_PX = 70; // how wide grains are on the screen when their lines change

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
  #dirty = [];
  #typicalPx = 0;
  #isFitted = true;
  #glide = null;

  constructor() {
    super();
    new ResizeObserver(() => (this.#isFitted && this.#sample ? this.fit() : this.redraw())).observe(
      this.#stage,
    );
  }

  /** Show this state of a sample, or nothing. */
  show(sample) {
    const earlier = this.#sample;
    this.#sample = sample;
    if (!sample) return this.redraw();
    if (sample.name !== earlier?.name || `${sample.shape}` !== `${earlier.shape}`) {
      this.pictures = new TileLayer("picture", sample.shape, (box) => this.redraw([box]), { opaque: true });
      this.outlines = new TileLayer("outlines", sample.shape, (box) => this.redraw([box]), { opaque: false });
      this.view = 0;
      this.#typicalPx = sample.typical_px;
      this.fit();
    }
    const hasNewClasses = earlier && sample.predictions_version !== earlier.predictions_version;
    const changed = hasNewClasses ? [[0, 0, ...sample.shape]] : sample.changed;
    changed.forEach((box) => this.outlines.invalidate(box));
    if (sample.picture_version !== earlier?.picture_version) this.redraw();
    else if (changed.length) this.redraw([]);
  }

  toSample([x, y]) {
    const { camera } = this,
      { clientWidth, clientHeight } = this.#stage;
    return [camera.x + (x - clientWidth / 2) / camera.zoom, camera.y + (y - clientHeight / 2) / camera.zoom];
  }

  toStage([x, y]) {
    const { camera } = this,
      { clientWidth, clientHeight } = this.#stage;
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
    const [x, y] = this.toSample(at),
      zoom = this.#allowed(this.camera.zoom * factor);
    const kept = this.camera.zoom / zoom;
    this.moveTo({ x: x + (this.camera.x - x) * kept, y: y + (this.camera.y - y) * kept, zoom });
  }

  get boxInView() {
    const [left, top] = this.toSample([0, 0]);
    const [right, bottom] = this.toSample([this.#stage.clientWidth, this.#stage.clientHeight]);
    return [top, left, bottom, right];
  }

  /** Bring a box to the middle, with its surroundings. */
  glideTo([top, left, bottom, right]) {
    const zoom = SHARE_OF_VIEW * this.#zoomToHold(bottom - top, right - left),
      from = this.camera;
    this.moveTo({
      x: (left + right) / 2,
      y: (top + bottom) / 2,
      zoom: clamp(zoom, this.#fittingZoom(), GREATEST_GLIDE_ZOOM),
    });
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
    this.#glide = { from, to: this.camera, start: performance.now() };
    this.camera = from;
  }

  /** These boxes of the sample, in the next frame. Tiles are asked for at once. */
  redraw(boxes = [EVERYWHERE]) {
    this.#dirty.push(...boxes);
    this.isComplete = false;
    this.dispatchEvent(new Event("progress"));
    if (this.#sample && !this.#glide) this.#tilesInView();
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    requestAnimationFrame(() => {
      this.#isScheduled = false;
      this.#draw();
    });
  }

  #draw() {
    if (this.#glide) this.#advanceGlide();
    const dirty = this.#dirty.splice(0),
      hasMoved = dirty.includes(EVERYWHERE);
    const context = hasMoved ? clearedContext(this.#canvas) : this.#canvas.getContext("2d");
    const isComplete = !this.#sample || this.#drawLayers(context, dirty);
    this.isComplete = isComplete && !this.#glide;
    if (hasMoved) this.dispatchEvent(new Event("moved"));
    this.dispatchEvent(new Event("progress"));
    if (this.#glide) this.redraw();
  }

  /** Returns whether all that is in view is up to date. */
  #drawLayers(context, dirty) {
    const { pictures, outlines } = this.#tilesInView(),
      isDirty = (tile) => dirty.some((box) => overlap(box, tile.box));
    const place = ([top, left, bottom, right]) => {
      const corners = [...this.toStage([left, top]), ...this.toStage([right, bottom])];
      const [x, y, lastX, lastY] = corners.map((value) => Math.round(value * devicePixelRatio));
      return [x, y, lastX - x, lastY - y];
    };
    context.save();
    if (!dirty.includes(EVERYWHERE)) {
      context.beginPath();
      dirty.forEach((box) => context.rect(...place(box)));
      context.clip();
    }
    this.pictures.draw(context, pictures.filter(isDirty), place);
    context.globalAlpha = clamp(this.#grainWidth() / THIN_LINES_PX, 0.35, 1); // from afar, lines would hide the picture
    this.outlines.draw(context, outlines.filter(isDirty), place);
    context.restore();
    return [...pictures, ...outlines].every(isUpToDate);
  }

  #tilesInView() {
    const { name: sample, shape, views, picture_version: version } = this.#sample;
    const inView = this.boxInView,
      octaves = -Math.log2(this.camera.zoom * devicePixelRatio);
    const coarsest = Math.max(Math.ceil(Math.log2(Math.max(...shape) / settings.tilePx)), 0);
    const picturesOf = (level, view) =>
      this.pictures.covering(inView, level, { sample, version, view: view % views.length });

    const level = clamp(Math.floor(octaves + 0.3), 0, coarsest),
      pictures = picturesOf(level, this.view);
    picturesOf(coarsest, this.view);
    if (views.length > 1 && pictures.every(isUpToDate)) picturesOf(level, this.view + 1);
    if (!this.showsOutlines) return { pictures, outlines: [] };
    const width = this.#grainWidth(),
      outlineLevel = clamp(Math.round(octaves), settings.finestLevel, coarsest);
    const line =
      width < THIN_LINES_PX ? 0 : Math.round(devicePixelRatio * (width < THICK_LINES_PX ? 1 : 1.6));
    return { pictures, outlines: this.outlines.covering(inView, outlineLevel, { sample, line }) };
  }

  /** Of a typical grain on the screen. It is taken when the sample is opened, so that no edit changes the lines. */
  #grainWidth() {
    return this.#typicalPx * this.camera.zoom;
  }

  #advanceGlide() {
    const { from, to, start } = this.#glide,
      time = Math.min((performance.now() - start) / GLIDE_MS, 1);
    const part = time * (2 - time),
      between = (name) => from[name] + (to[name] - from[name]) * part;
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
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) =>
    Math.round(side * devicePixelRatio),
  );
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  context.resetTransform();
  context.clearRect(0, 0, width, height);
  return context;
}

const clamp = (value, least, most) => Math.max(least, Math.min(value, most));
