// A sample's list of grains, as drawing/pointing.py writes it. Points are in fractions of the picture.

function readGrains(lines) {
  return lines
    .split("\n")
    .filter(Boolean)
    .map((line) => {
      const [label, size, percent, about, ...letters] = line.split(" ");
      const [state, name = "", chance] = about.split(":");
      const rings = letters.map(readRing);
      const box = boxRound(rings.flat());
      return { label, size: +size, percent: +percent, state, name, chance, rings, box };
    });
}

function readRing(letters) {
  const bytes = atob(letters);
  return Array.from({ length: bytes.length / 3 }, (_, index) => {
    const [first, second, third] = [0, 1, 2].map((offset) => bytes.charCodeAt(3 * index + offset));
    return [((first << 4) | (second >> 4)) / 4095, (((second & 15) << 8) | third) / 4095];
  });
}

function boxRound(points) {
  const box = { left: 1, top: 1, right: 0, bottom: 0 };
  for (const [x, y] of points) {
    [box.left, box.right] = [Math.min(box.left, x), Math.max(box.right, x)];
    [box.top, box.bottom] = [Math.min(box.top, y), Math.max(box.bottom, y)];
  }
  return box;
}

/** Where the grain's outline crosses this height, from left to right. */
function crossings({ rings }, y) {
  const found = rings.flatMap((ring) =>
    ring.flatMap(([x0, y0], index) => {
      const [x1, y1] = ring.at(index - 1);
      return y0 > y === y1 > y ? [] : [x0 + ((x1 - x0) * (y - y0)) / (y1 - y0)];
    }),
  );
  return found.sort((one, other) => one - other);
}

/** Of two whose simplified outlines overlap there, the smaller. -1 for none. */
function indexAt(grains, x, y) {
  return grains.findLastIndex((grain) => {
    const { left, top, right, bottom } = grain.box;
    if (x < left || x > right || y < top || y > bottom) return false;
    return crossings(grain, y).filter((crossing) => crossing < x).length % 2 === 1;
  });
}

/** The middle of its widest stretch at half its height. */
function heartOf(grain) {
  const y = (grain.box.top + grain.box.bottom) / 2;
  const xs = crossings(grain, y);
  let [left, right] = [grain.box.left, grain.box.left];
  for (let index = 0; index < xs.length; index += 2) {
    if (xs[index + 1] - xs[index] > right - left) [left, right] = [xs[index], xs[index + 1]];
  }
  return [(left + right) / 2, y];
}

function describeGrain({ label, size, percent, state, name, chance }, { axis, unit }) {
  if (state === "o") return `Grain ${label}: outside the quadrat, no weight.`;
  if (state === "n") return `Region ${label}: not a grain, so in no statistic.`;
  const kind = name && `${decodeURIComponent(name)} (${chance ? `predicted, ${chance}%` : "named by you"}), `;
  const share = percent.toLocaleString("en", { maximumSignificantDigits: 2 });
  const whole = percent ? "" : ", on no grid node";
  const why = { w: whole, c: ", cut by the frame or mask", s: ", under the cut-off" }[state];
  const length = size.toLocaleString("en", { maximumSignificantDigits: 3 });
  const weight = `${percent ? `${share}% of the` : "no"} weight`;
  return `Grain ${label}: ${kind}${axis} ${length} ${unit}${why}, ${weight}.`;
}
