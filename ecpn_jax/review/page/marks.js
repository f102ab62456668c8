// What lies over the picture for the moment: the grain pointed at, the selected one, a gesture and the quadrat.

import { byId } from "./dom.js";
import { clearedContext } from "./viewer.js";

const POINTED = "#ffffff",
  SELECTED = "#00f0ff",
  GESTURE = "#ff4040",
  QUADRAT = "#7dff7d";

export class Marks {
  #shown = { pointed: null, selected: null, quadrat: null, stroke: [], clicks: [], isLoop: false };

  constructor(viewer) {
    this.viewer = viewer;
    viewer.addEventListener("moved", () => this.#draw());
  }

  set(changes) {
    const isNews = Object.entries(changes).some(([name, value]) => value !== this.#shown[name]);
    Object.assign(this.#shown, changes);
    if (isNews) this.#draw();
  }

  #draw() {
    const context = clearedContext(byId("marks")),
      { pointed, selected, quadrat, stroke, clicks, isLoop } = this.#shown;
    context.scale(devicePixelRatio, devicePixelRatio);
    context.lineJoin = context.lineCap = "round";
    const line = (rings, colour, width, { closed = true, dashed = false } = {}) => {
      const path = pathOf(
        rings.map((ring) => ring.map((point) => this.viewer.toStage(point))),
        closed,
      );
      for (const [strokeStyle, lineWidth, dashes] of [
        ["#000a", width + 2, []],
        [colour, width, dashed ? [7, 7] : []],
      ]) {
        Object.assign(context, { strokeStyle, lineWidth }).setLineDash(dashes);
        context.stroke(path);
      }
    };
    if (quadrat) line([quadrat], QUADRAT, 2);
    if (pointed && this.viewer.showsOutlines) line(pointed.rings, POINTED, 1.5, { dashed: !pointed.label });
    if (selected && this.viewer.showsOutlines)
      line(selected.rings, SELECTED, 2.5, { dashed: !selected.label });
    line([stroke], GESTURE, 2, { closed: isLoop });
    clicks.forEach((point, index) => this.#drawClick(context, this.viewer.toStage(point), index + 1));
  }

  #drawClick(context, [x, y], number) {
    Object.assign(context, {
      font: "bold 15px sans-serif",
      fillStyle: "#fff",
      strokeStyle: "#000",
      lineWidth: 3,
    });
    context.setLineDash([]);
    context.strokeText(number, x + 8, y - 8);
    context.fillText(number, x + 8, y - 8);
    context.strokeRect(x - 1.5, y - 1.5, 3, 3);
    context.fillRect(x - 1.5, y - 1.5, 3, 3);
  }
}

export function contains(grain, [x, y]) {
  const context = byId("marks").getContext("2d");
  context.resetTransform();
  return context.isPointInPath((grain.path ??= pathOf(grain.rings, true)), x, y, "evenodd");
}

function pathOf(rings, closed) {
  const path = new Path2D();
  for (const ring of rings) {
    ring.forEach(([x, y], index) => (index ? path.lineTo(x, y) : path.moveTo(x, y)));
    if (closed) path.closePath();
  }
  return path;
}
