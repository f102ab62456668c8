// The tables that compare samples, and the sections, which are unpacked as they near the screen.

function makeSortable(table) {
  const body = table.tBodies[0];
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) =>
    heading.addEventListener("click", () => {
      if (!heading.querySelector("button")) return;
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
      // In either direction, pixels come after millimetres, and empty cells last.
      const rank = ({ value, unit }) => (value === "" ? 2 : +(unit === "px"));
      const order = (one, other) => rank(one) - rank(other) || sign * (one.value - other.value);
      const rows = [...body.rows];
      body.append(
        ...rows.sort((one, other) => order(one.cells[column].dataset, other.cells[column].dataset)),
      );
    }),
  );
}

function setUpOverview(overview) {
  const body = overview.querySelector("tbody");
  overview.querySelector(".filter")?.addEventListener("input", ({ target }) => {
    const matches = (cell) => cell.textContent.toLowerCase().includes(target.value.toLowerCase());
    for (const row of body.rows) row.hidden = ![row.firstElementChild, row.lastElementChild].some(matches);
  });

  const curves = new Map();
  for (const curve of overview.querySelectorAll("[data-sample]")) {
    curves.set(curve.dataset.sample, curve);
    const title = document.createElementNS(curve.namespaceURI, "title");
    curve.appendChild(title).textContent = curve.dataset.sample;
  }
  const lighting = { pointerover: true, pointerout: false, focusin: true, focusout: false };
  for (const [event, lit] of Object.entries(lighting)) {
    body.addEventListener(event, ({ target }) => {
      const curve = curves.get(target.closest("tr")?.querySelector("a").textContent);
      curve?.classList.toggle("lit", lit);
      curve?.parentNode.append(curve);
    });
  }
}

const viewers = new Map();

function unpack(section) {
  const packed = section.querySelector("noscript");
  if (packed) packed.outerHTML = packed.textContent;
  section.classList.remove("packed");
  const figure = section.querySelector(".viewer");
  if (figure && !viewers.has(section)) viewers.set(section, new Viewer(figure));
}

function prepare(section) {
  nearScreen.unobserve(section);
  unpack(section);
  const picture = section.querySelector(".picture");
  const sharpenIfBlurred = () => picture.naturalWidth < picture.clientWidth && viewers.get(section).sharpen();
  picture?.decode().then(sharpenIfBlurred, () => {});
}

const nearScreen = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach(({ target }) => prepare(target)),
  { rootMargin: "0px 0px 1000px" },
);

function saveFigure(button) {
  const svg = new XMLSerializer().serializeToString(button.parentNode.querySelector("svg"));
  const href = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(svg)}`;
  Object.assign(document.createElement("a"), { href, download: button.dataset.file }).click();
}

/** The figure has one name in every run, so it is opened only if this run's pictures are still beside it. */
function openIfOurs(link) {
  const witness = new Image();
  witness.onload = () => location.assign(link.href);
  witness.onerror = () =>
    (link.textContent = "The results of this report are not beside it, so neither is its figure.");
  witness.src = `${link.dataset.witness}?${Date.now()}`;
}

document.addEventListener("click", (event) => {
  if (event.target.matches(".save")) saveFigure(event.target);
  if (event.target.matches("[data-witness]")) {
    event.preventDefault();
    openIfOurs(event.target);
  }
});
document.querySelectorAll("table.compared").forEach(makeSortable);
document.querySelectorAll(".overview").forEach(setUpOverview);
const sections = document.querySelectorAll(".sample");
for (const section of sections) {
  if (!section.querySelector("noscript")) unpack(section);
  section.addEventListener("focusin", () => unpack(section));
  nearScreen.observe(section);
}
addEventListener("beforeprint", () => {
  sections.forEach(unpack);
  for (const names of document.querySelectorAll("details")) names.open = true;
});
