// One layer of tiles: fetches those in view, and shows the nearest that it has until they come.

import { settings } from "./dom.js";
import { getBitmap } from "./requests.js";

const MOST_REQUESTS = 4,
  MOST_KEPT = 200,
  RETRY_MS = 2000;

export const overlap = (one, other) =>
  one[0] < other[2] && other[0] < one[2] && one[1] < other[3] && other[1] < one[3];

export const isUpToDate = (tile) => tile.held === tile.wanted;

export class TileLayer {
  #tiles = new Map();
  #requests = 0;

  constructor(path, shape, onLoad, { opaque }) {
    Object.assign(this, { path, shape, onLoad, opaque });
  }

  /** Boxes are [top, left, bottom, right] in the sample's pixels. */
  invalidate(box) {
    for (const tile of this.#tiles.values()) {
      const margin = 4 * 2 ** tile.level,
        [top, left, bottom, right] = box;
      if (overlap(tile.box, [top - margin, left - margin, bottom + margin, right + margin])) tile.wanted += 1;
    }
  }

  /** The tiles that cover a box. Those that are missing or out of date are asked for. */
  covering(box, level, query) {
    const span = settings.tilePx * 2 ** level,
      [height, width] = this.shape,
      tiles = [];
    const variant = JSON.stringify(query);
    for (let row = Math.max(0, Math.floor(box[0] / span)); row * span < Math.min(box[2], height); row++) {
      for (
        let column = Math.max(0, Math.floor(box[1] / span));
        column * span < Math.min(box[3], width);
        column++
      ) {
        const key = `${variant} ${level} ${column} ${row}`;
        const own = [
          row * span,
          column * span,
          Math.min((row + 1) * span, height),
          Math.min((column + 1) * span, width),
        ];
        const tile = this.#tiles.get(key) ?? { level, variant, box: own, wanted: 1, held: 0 };
        this.#tiles.delete(key);
        this.#tiles.set(key, tile);
        if (tile.held < tile.wanted) this.#load(tile, { ...query, level, column, row });
        tiles.push(tile);
      }
    }
    for (const [key, tile] of this.#tiles) {
      if (this.#tiles.size <= Math.max(MOST_KEPT, 3 * tiles.length)) break;
      tile.bitmap?.close();
      this.#tiles.delete(key);
    }
    return tiles;
  }

  /** `place` turns a box into the canvas's x, y, width and height. */
  draw(context, tiles, place) {
    for (const tile of tiles) {
      context.save();
      context.beginPath();
      context.rect(...place(tile.box));
      context.clip();
      for (const { bitmap, box, level } of tile.bitmap ? [tile] : this.#standIns(tile)) {
        const [top, left] = box,
          step = 2 ** level;
        context.drawImage(
          bitmap,
          ...place([top, left, top + bitmap.height * step, left + bitmap.width * step]),
        );
      }
      context.restore();
    }
  }

  /** From the worst to the best. Of a layer that is seen through, only those of the best zoom. */
  #standIns(missing) {
    const distance = (tile) =>
      Math.abs(tile.level - missing.level - 0.1) + 0.5 * (tile.variant !== missing.variant);
    const found = [...this.#tiles.values()]
      .filter((tile) => isUpToDate(tile) && overlap(tile.box, missing.box))
      .sort((one, other) => distance(other) - distance(one));
    return this.opaque ? found : found.filter((tile) => distance(tile) === distance(found.at(-1)));
  }

  async #load(tile, query) {
    if (tile.isLoading || this.#requests >= MOST_REQUESTS) return;
    const wanted = tile.wanted;
    tile.isLoading = true;
    this.#requests += 1;
    try {
      const bitmap = await getBitmap(this.path, query);
      tile.bitmap?.close();
      Object.assign(tile, { bitmap, held: wanted });
    } catch {
      await new Promise((resume) => setTimeout(resume, RETRY_MS)); // the page's next request says what is wrong
    }
    tile.isLoading = false;
    this.#requests -= 1;
    this.onLoad(tile.box);
  }
}
