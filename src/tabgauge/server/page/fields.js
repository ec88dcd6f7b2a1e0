// One line of the page per input or ingredient. A field is {name, node, show(value, start), chart}.

import { decimalsFor, element, rounded, shortAmount } from "./tools.js";
import { say } from "./words.js";

const SVG = "http://www.w3.org/2000/svg";

/** `onChange` gets the new value, or null for a gap. */
export function fieldFor(control, onChange) {
  const editor = { number: numberEditor, category: categoryEditor, date: dateEditor }[control.kind];
  const { parts, show, chart } = editor(control, onChange);
  const undo = element("button", { type: "button", className: "icon undo" }, "↺");
  const name = element("div", { className: "name" }, element("span", {}, control.name));
  const [least, most] = control.known ?? [control.low, control.high];
  if (control.kind === "number") {
    const short = (end) => control.isAmount ? shortAmount(end) : rounded(end, decimalsFor(most - least, 3));
    name.append(element("small", {}, say("known", { low: short(least), high: short(most) })));
  }
  const node = element("div", { className: `field ${control.kind}` }, name, ...parts, undo);
  return {
    name: control.name,
    node,
    chart,
    show(value, start) {
      show(value);
      const isSame = typeof value === "number" && start !== null
        ? Math.abs(value - start) <= 1e-9 * (control.high - control.low)
        : value === start;
      node.classList.toggle("changed", !isSame);
      const isGiven = value !== null && !(control.isAmount && value === 0);
      const isOutside = control.kind === "number" && isGiven && (value < least || value > most);
      node.classList.toggle("outside", isOutside);
      undo.title = undo.ariaLabel = say("undo", { value: start ?? say("gap") });
      undo.onclick = () => onChange(start);
    },
  };
}

/** Each field's predictions along its slider, all on one scale. */
export function drawCurves(fields, curves, isLog) {
  const lines = curves.map((curve) => (isLog ? curve.map(Math.log) : curve));
  const low = Math.min(...lines.flat());
  const reach = Math.max(...lines.flat()) - low || 1;
  fields.forEach(({ chart }, at) => {
    const points = lines[at].map((y, x, all) => `${x / (all.length - 1)},${1 - (y - low) / reach}`);
    chart.firstChild.setAttribute("points", `0,1.1 ${points.join(" ")} 1,1.1`);
    chart.lastChild.setAttribute("points", points.join(" "));
  });
}

function numberEditor({ name, low, high, whole, isAmount }, onChange) {
  const decimals = whole ? 0 : decimalsFor(high - low, 3);
  const chart = document.createElementNS(SVG, "svg");
  chart.setAttribute("viewBox", "0 -0.1 1 1.2");
  chart.setAttribute("preserveAspectRatio", "none");
  chart.append(...["polygon", "polyline"].map((tag) => document.createElementNS(SVG, tag)));
  const slider = element("input", { type: "range", min: low, max: high, step: whole ? 1 : "any", ariaLabel: name });
  const box = element("input", { type: "number", step: "any", placeholder: say("gap"), ariaLabel: name });
  if (isAmount) Object.assign(box, { min: 0, max: 100, placeholder: "0" });
  slider.oninput = () => onChange(rounded(slider.valueAsNumber, decimals));
  box.onchange = () => box.reportValidity() && onChange(box.value === "" ? null : box.valueAsNumber);
  let shown;
  return {
    parts: [element("div", { className: "track" }, chart, slider), box],
    chart,
    show(value) {
      // An answer that arrives must not wipe out what is being typed.
      if (value === shown) return;
      shown = value;
      const digits = Math.max(decimalsFor(value, 7), decimals);
      box.value = value === null ? "" : isAmount ? shortAmount(value) : rounded(value, digits);
      slider.value = value ?? low;
      slider.classList.toggle("gap", value === null);
    },
  };
}

function categoryEditor({ name, levels, gaps }, onChange) {
  const values = gaps ? [...levels, null] : levels;
  const options = values.map((value) => element("option", {}, value ?? `(${say("gap")})`));
  const select = element("select", { ariaLabel: name }, ...options);
  select.onchange = () => onChange(values[select.selectedIndex]);
  return { parts: [select], show: (value) => (select.selectedIndex = values.indexOf(value)) };
}

function dateEditor({ name, whole }, onChange) {
  const box = element("input", { type: whole ? "date" : "datetime-local", step: 1, ariaLabel: name });
  box.onchange = () => onChange(box.value.replace("T", " ") || null);
  return {
    parts: [box],
    show(value) {
      const text = value && (whole ? value.slice(0, 10) : `${value} 00:00:00`.slice(0, 19));
      if (document.activeElement !== box) box.value = text ?? "";
    },
  };
}
