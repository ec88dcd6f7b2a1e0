"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const theme = JSON.parse(document.getElementById("theme").textContent);

function draw(chart) {
  const spec = chart.closest("figure").querySelector(".view:not([hidden]) script");
  const { data, layout } = JSON.parse(spec.textContent);
  const width = chart.clientWidth;
  chart.style.height = `${layout.height}px`;
  chart.dataset.width = width;
  // Dragging would catch a finger that only wants to scroll.
  const dragmode = matchMedia("(pointer: coarse)").matches ? false : "zoom";
  const config = { displayModeBar: false, showTips: false };
  Plotly.react(chart, data, { dragmode, ...layout, width, template: theme }, config);
}

function refresh(chart) {
  if (chart.clientWidth && chart.clientWidth !== Number(chart.dataset.width)) draw(chart);
}

// A chart is drawn as it nears the screen, so that the page opens at once.
const near = new Set();
const watcher = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting) near.add(target);
      else near.delete(target);
    }
    near.forEach(refresh);
  },
  { rootMargin: "600px" },
);
all(".chart").forEach((chart) => watcher.observe(chart));
addEventListener("resize", () => near.forEach(refresh));

// Paper gets every chart of every part, drawn at the paper's width.
addEventListener("beforeprint", () => {
  document.body.classList.add("printing");
  all(".chart").forEach(refresh);
});
addEventListener("afterprint", () => {
  document.body.classList.remove("printing");
  near.forEach(refresh);
});

for (const picker of all(".pick select")) {
  picker.addEventListener("change", () => {
    const figure = picker.closest("figure");
    all(".view", figure).forEach((view, at) => (view.hidden = at !== picker.selectedIndex));
    draw(figure.querySelector(".chart"));
  });
}

for (const filter of all(".filter")) {
  filter.addEventListener("input", () => {
    const wanted = filter.value.trim().toLowerCase();
    for (const row of all("tbody tr", filter.nextElementSibling)) {
      row.hidden = ![...row.cells].some((cell) => cell.textContent.toLowerCase().includes(wanted));
    }
  });
}

const parts = document.getElementById("parts");

function showPart(id) {
  parts.value = id;
  all(".part").forEach((part) => part.classList.toggle("away", part.id !== id));
  all("[data-part]").forEach((links) => (links.hidden = links.dataset.part !== id));
}

function followAddress() {
  const target = document.getElementById(location.hash.slice(1));
  showPart(target?.closest(".part")?.id ?? parts.value);
  target?.scrollIntoView();
}

if (parts) {
  parts.addEventListener("change", () => {
    showPart(parts.value);
    location.hash = parts.value;
  });
  addEventListener("hashchange", followAddress);
  followAddress();
}
