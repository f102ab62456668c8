// The cumulative curve, over the one that the sample had when it was opened.

const LEFT = 32,
  RIGHT = 254,
  TOP = 7,
  BOTTOM = 114;

/** Each curve is the size at every percent from 0 to 100. */
export function drawCurves(svg, now, first) {
  const sizes = [...now, ...first];
  if (!sizes.length) return svg.replaceChildren();
  const low = Math.log(Math.min(...sizes) / 1.1),
    high = Math.log(Math.max(...sizes) * 1.1);
  const x = (size) => LEFT + ((Math.log(size) - low) / (high - low)) * (RIGHT - LEFT);
  const y = (percent) => BOTTOM - (percent / 100) * (BOTTOM - TOP);
  const part = (tag, attributes, text = "") => {
    const made = document.createElementNS(svg.namespaceURI, tag);
    Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, value));
    made.append(text);
    return made;
  };
  const line = (curve, name) =>
    part("path", {
      class: name,
      d: curve.map((size, at) => `${at ? "L" : "M"}${x(size)} ${y(at)}`).join(""),
    });
  svg.replaceChildren(
    ...[0, 16, 50, 84, 100].flatMap((at) => [
      part("path", { d: `M${LEFT} ${y(at)}H${RIGHT}` }),
      part("text", { x: LEFT - 4, y: y(at) + 3, "text-anchor": "end" }, `${at}%`),
    ]),
    ...ticks(Math.exp(low), Math.exp(high)).flatMap((size) => [
      part("path", { d: `M${x(size)} ${TOP}V${BOTTOM}` }),
      part("text", { x: x(size), y: BOTTOM + 13, "text-anchor": "middle" }, `${size}`),
    ]),
    line(first, "first"),
    line(now, "now"),
  );
}

function ticks(least, most) {
  const ratio = most / least,
    found = [];
  const steps = ratio > 200 ? [1] : ratio > 6 ? [1, 2, 5] : [1, 1.5, 2, 3, 4, 6, 8];
  for (let power = Math.floor(Math.log10(least)); 10 ** power < most; power++) {
    found.push(...steps.map((step) => Number(`${step}e${power}`)));
  }
  return found.filter((size) => least < size && size < most);
}
