"use strict";

const MOST_ZOOM = 32;

function setUpTable(table) {
  const body = table.tBodies[0];
  const rows = [...body.rows];
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => heading.addEventListener("click", () => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of headings) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    // Empty cells go last in either direction.
    const key = (row) => row.cells[column].dataset.value === "" ? Number.MAX_VALUE : sign * row.cells[column].dataset.value;
    body.append(...rows.sort((one, other) => key(one) - key(other)));
  }));

  document.getElementById("filter")?.addEventListener("input", ({ target }) => {
    const wanted = target.value.toLowerCase();
    for (const row of rows) {
      row.hidden = ![row.firstElementChild, row.lastElementChild].some((cell) => cell.textContent.toLowerCase().includes(wanted));
    }
  });

  const curves = new Map([...document.querySelectorAll("[data-sample]")].map((path) => [path.dataset.sample, path]));
  for (const [event, lit] of [["pointerover", true], ["pointerout", false]]) {
    body.addEventListener(event, ({ target }) => {
      const curve = curves.get(target.closest("tr")?.querySelector("a").textContent);
      curve?.classList.toggle("lit", lit);
      curve?.parentNode.append(curve);
    });
  }
}

function setUpViewer(viewer) {
  const [frame, stage, bar] = [".window", ".stage", ".scale"].map((part) => viewer.querySelector(part));
  // The stage's offset is in fractions of the frame.
  let zoom = 1, x = 0, y = 0;

  function draw() {
    [x, y] = [x, y].map((offset) => Math.min(0, Math.max(1 - zoom, offset)));
    stage.style.transform = `translate(${100 * x}%, ${100 * y}%) scale(${zoom})`;
    viewer.classList.toggle("zoomed", zoom > 1);
    if (!viewer.dataset.width) return; // a tilted photo has no one scale
    const seen = viewer.dataset.width / zoom;
    const decade = 10 ** Math.floor(Math.log10(seen / 3.5));
    const length = decade * ([5, 2].find((step) => step * decade <= seen / 3.5) ?? 1);
    const [unit, perUnit] = viewer.dataset.unit !== "mm" ? ["px", 1] : length < 1 ? ["µm", 1e-3] : length < 1000 ? ["mm", 1] : ["m", 1e3];
    bar.textContent = `${+(length / perUnit).toPrecision(3)} ${unit}`;
    bar.style.width = `${100 * length / seen}%`;
    bar.hidden = false;
  }

  function zoomBy(factor, pointer) {
    const box = frame.getBoundingClientRect();
    const [atX, atY] = pointer ? [(pointer.clientX - box.left) / box.width, (pointer.clientY - box.top) / box.height] : [0.5, 0.5];
    const change = Math.min(MOST_ZOOM, Math.max(1, zoom * factor)) / zoom;
    [zoom, x, y] = [zoom * change, atX + (x - atX) * change, atY + (y - atY) * change];
    sharpen(viewer);
    draw();
  }

  for (const button of viewer.querySelectorAll("[data-zoom]")) {
    button.addEventListener("click", () => zoomBy(+button.dataset.zoom));
  }
  frame.addEventListener("click", (event) => { if (zoom === 1 || event.detail === 2) zoomBy(2, event); });
  frame.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && zoom === 1) return; // the page scrolls
    event.preventDefault();
    zoomBy(2 ** (-event.deltaY / 300), event);
  }, { passive: false });
  frame.addEventListener("pointermove", (event) => {
    if (!event.buttons) return;
    x += event.movementX / frame.clientWidth;
    y += event.movementY / frame.clientHeight;
    draw();
  });
  draw();
}

// Swap in the larger pictures from the sample's folder, if the page is still beside it.
function sharpen(viewer) {
  for (const image of viewer.querySelectorAll("[data-sharper]")) {
    const larger = new Image();
    larger.onload = () => { image.src = larger.src; };
    larger.src = image.dataset.sharper;
    delete image.dataset.sharper;
  }
}

function unpack(section) {
  const packed = section.querySelector("noscript");
  if (packed) packed.outerHTML = packed.textContent;
  section.classList.remove("packed");
  const viewer = section.querySelector(".viewer");
  if (viewer?.querySelector(".scale").hidden) setUpViewer(viewer);
}

const nearScreen = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    nearScreen.unobserve(target);
    unpack(target);
    const picture = target.querySelector(".picture");
    picture?.decode().then(() => { if (picture.naturalWidth < picture.clientWidth) sharpen(target); }, () => {});
  }
}, { rootMargin: "0px 0px 1000px" });

document.addEventListener("click", ({ target }) => {
  if (!target.matches(".save")) return;
  const svg = new XMLSerializer().serializeToString(target.previousElementSibling);
  const href = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(svg)}`;
  Object.assign(document.createElement("a"), { href, download: target.dataset.file }).click();
});
document.querySelectorAll("#samples").forEach(setUpTable);
const sections = document.querySelectorAll(".sample");
for (const section of sections) {
  if (!section.querySelector("noscript")) unpack(section);
  nearScreen.observe(section);
}
addEventListener("beforeprint", () => sections.forEach(unpack));
