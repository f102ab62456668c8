// A sample's picture: zooming, panning and pointing at grains, by mouse, touch or keyboard.

const MOST_ZOOM = 32;
const PAN_STEP = 0.15;
const DRAG_PX = 5;
const LEAST_SHARE_OF_VIEW = 0.04;
const HEAVY_PERCENT = 5;
const MOST_TAGS = 5;
const UNITS_MM = { m: 1e3, cm: 10, mm: 1, µm: 1e-3, nm: 1e-6 };

class Viewer {
  // The stage's offset is in fractions of the frame.
  zoom = 1;
  x = 0;
  y = 0;
  chosen = -1;

  constructor(figure) {
    this.figure = figure;
    for (const part of ["window", "stage", "scale", "readout"]) this[part] = figure.querySelector(`.${part}`);
    this.grains = readGrains(figure.dataset.grains);
    this.isPartial = Boolean(figure.dataset.allGrains);
    this.window.insertAdjacentHTML(
      "beforeend",
      '<svg viewBox="0 0 1 1" preserveAspectRatio="none"><path/></svg>',
    );
    this.highlight = this.window.querySelector("path");
    this.tagHeaviest();
    this.listenToPointer();
    this.listenToKeys();
    this.choose(-1);
    this.draw();
  }

  tagHeaviest() {
    const heavy = this.grains.filter((grain) => grain.percent >= HEAVY_PERCENT);
    heavy.sort((one, other) => other.percent - one.percent);
    this.tags = heavy.slice(0, MOST_TAGS).map((grain) => {
      const tag = Object.assign(document.createElement("b"), { className: "tag" });
      tag.textContent = `${Math.round(grain.percent)}%`;
      this.window.append(tag);
      return [tag, heartOf(grain)];
    });
    const key = '<span><b class="tag">%</b> the heaviest grains\' shares</span>';
    if (heavy.length) this.figure.querySelector(".keys").insertAdjacentHTML("beforeend", key);
  }

  listenToPointer() {
    let pressed = null;
    const place = ({ clientX, clientY }) => {
      const box = this.window.getBoundingClientRect();
      return [(clientX - box.left) / box.width, (clientY - box.top) / box.height];
    };
    const point = (event) => {
      const [x, y] = place(event);
      this.choose(indexAt(this.grains, (x - this.x) / this.zoom, (y - this.y) / this.zoom), true);
    };
    const on = (type, listener) => this.window.addEventListener(type, listener, { passive: false });
    on("pointerenter", () => this.loadAllGrains());
    on("pointerdown", (event) => (pressed = { event, x: this.x, y: this.y, isDrag: false }));
    on("pointermove", (event) => {
      if (!event.buttons || !pressed) return point(event);
      const [across, down] = ["clientX", "clientY"].map((axis) => event[axis] - pressed.event[axis]);
      pressed.isDrag ||= Math.hypot(across, down) > DRAG_PX;
      this.x = pressed.x + across / this.window.clientWidth;
      this.y = pressed.y + down / this.window.clientHeight;
      this.draw();
    });
    on("click", (event) => {
      if (pressed?.isDrag) return;
      point(event);
      const isTap = pressed?.event.pointerType === "touch";
      if ((this.zoom === 1 && !isTap) || event.detail === 2) this.zoomBy(2, place(event));
    });
    on("wheel", (event) => {
      if (!event.ctrlKey && this.zoom === 1) return; // the page scrolls
      event.preventDefault();
      this.zoomBy(2 ** (-event.deltaY / 300), place(event));
    });
    this.figure.addEventListener("click", ({ target }) => {
      if (target.dataset.zoom) this.zoomBy(+target.dataset.zoom);
      if (target.dataset.step) this.step(+target.dataset.step);
    });
  }

  listenToKeys() {
    const pans = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
    const zooms = { "+": 2, "=": 2, "-": 0.5, 0: 0 };
    const steps = { n: 1, p: -1 };
    this.figure.addEventListener("focusin", () => this.loadAllGrains());
    this.figure.addEventListener("keydown", (event) => {
      const { key } = event;
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (key in pans && this.zoom > 1) {
        this.x += PAN_STEP * pans[key][0];
        this.y += PAN_STEP * pans[key][1];
        this.draw();
      } else if (key in zooms) this.zoomBy(zooms[key]);
      else if (key.toLowerCase() in steps) this.step(steps[key.toLowerCase()]);
      else return;
      event.preventDefault();
    });
  }

  /** With -1, the readout goes back to the largest grain. */
  choose(index, wasPointedAt = false) {
    if (!this.readout) return;
    const { grains, figure } = this;
    this.chosen = index;
    this.highlight.setAttribute(
      "d",
      grains[index]?.rings.map((ring) => `M${ring.join(" ")}Z`).join("") ?? "",
    );
    const rank = index > 0 ? `Rank ${index + 1} by size` : "Largest";
    const text =
      index < 0 && wasPointedAt && this.isPartial
        ? `Away from its folder, this page knows only the ${grains.length} largest grains.`
        : `${rank}. ${describeGrain(grains[Math.max(index, 0)], figure.dataset)}`;
    if (this.readout.textContent !== text) this.readout.textContent = text;
  }

  /** To the next grain by size, which is brought into view. */
  step(by) {
    if (!this.grains.length) return;
    this.choose(Math.min(Math.max(this.chosen + by, 0), this.grains.length - 1));
    const { left, top, right, bottom } = this.grains[this.chosen].box;
    const span = Math.max(right - left, bottom - top);
    this.zoom = Math.max(1, Math.min(Math.max(this.zoom, LEAST_SHARE_OF_VIEW / span), 1 / span, MOST_ZOOM));
    [this.x, this.y] = [left + right, top + bottom].map((twice) => 0.5 - (this.zoom * twice) / 2);
    this.draw();
  }

  zoomBy(factor, [atX, atY] = this.focus()) {
    const change = Math.min(MOST_ZOOM, Math.max(1, this.zoom * factor)) / this.zoom;
    [this.zoom, this.x, this.y] = [
      this.zoom * change,
      atX + (this.x - atX) * change,
      atY + (this.y - atY) * change,
    ];
    this.draw();
  }

  /** The chosen grain's place in the frame if it is in view, or else the middle. */
  focus() {
    const place = this.chosen < 0 ? [] : this.inFrame(heartOf(this.grains[this.chosen]));
    return place.length && place.every((each) => each > 0 && each < 1) ? place : [0.5, 0.5];
  }

  inFrame([x, y]) {
    return [this.x + this.zoom * x, this.y + this.zoom * y];
  }

  draw() {
    const { zoom } = this;
    [this.x, this.y] = [this.x, this.y].map((offset) => Math.min(0, Math.max(1 - zoom, offset)));
    this.stage.style.transform = `translate(${100 * this.x}%, ${100 * this.y}%) scale(${zoom})`;
    this.highlight.setAttribute("transform", `translate(${this.x} ${this.y}) scale(${zoom})`);
    for (const [tag, heart] of this.tags) {
      [tag.style.left, tag.style.top] = this.inFrame(heart).map((each) => `${100 * each}%`);
    }
    this.figure.classList.toggle("zoomed", zoom > 1);
    if (zoom > 1) this.sharpen();
    if (this.figure.dataset.width) this.drawScale(this.figure.dataset.width / zoom); // a tilted photo has none
  }

  drawScale(seen) {
    const decade = 10 ** Math.floor(Math.log10(seen / 3.5));
    const length = decade * ([5, 2].find((step) => step * decade <= seen / 3.5) ?? 1);
    const units = Object.entries(this.figure.dataset.unit === "mm" ? UNITS_MM : { px: 1 });
    const [unit, perUnit] = units.find(([, size]) => length >= 0.999 * size) ?? units.at(-1);
    this.scale.textContent = `${+(length / perUnit).toPrecision(3)} ${unit}`;
    this.scale.style.width = `${(100 * length) / seen}%`;
    this.scale.hidden = false;
  }

  // These two take more from the sample's folder, if the page is beside it. Another run's files have other names.

  sharpen() {
    for (const image of this.figure.querySelectorAll("[data-sharper]")) {
      const larger = new Image();
      larger.onload = () => (image.src = larger.src);
      larger.src = image.dataset.sharper;
      delete image.dataset.sharper;
    }
  }

  loadAllGrains() {
    const { dataset } = this.figure;
    if (!dataset.allGrains) return;
    const script = Object.assign(document.createElement("script"), { src: dataset.allGrains });
    script.onload = () => Object.assign(this, { grains: readGrains(script.grains), isPartial: false });
    document.head.append(script);
    delete dataset.allGrains;
  }
}
