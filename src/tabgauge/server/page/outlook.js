// The prediction with its interval, grade and warnings, and the contributions.

import { amountOfTarget, byId, element, intervalText, percent, rounded } from "./tools.js";
import { say } from "./words.js";

const MOST_BARS = 10;

export function drawOutlook({ run, part, start }, now) {
  const change = now.prediction - start.outlook.prediction;
  const changeText = amountOfTarget(part, change, now.prediction, "exceptZero");
  byId("prediction").value = amountOfTarget(part, now.prediction);
  byId("change").textContent = /[1-9]/.test(changeText) ? say("change", { change: changeText }) : "";
  byId("change").className = change > 0 ? "up" : "down";
  byId("interval-name").textContent = say("interval", { coverage: rounded(100 * run.coverage, 4) });
  byId("interval").textContent = intervalText(part, now);
  byId("legend").textContent = `${say("legend")} ${part.log ? say("logScale") : ""}`;
  drawGauge(part, start, now);

  const grades = part.thresholds.length ? [...Array(part.thresholds.length + 1).keys()] : [];
  byId("graded").hidden = byId("chances").hidden = !grades.length;
  byId("grade").value = now.grade ?? "";
  byId("chances").replaceChildren(...grades.map((grade) => element(
    "span",
    { className: grade === now.grade ? "chip chosen" : "chip" },
    say("chance", { grade, percent: chanceText(now[`p_grade_${grade}`]) }),
  )));

  const warnings = now.warnings.split("; ").filter(Boolean);
  if (!part.beats_baseline) warnings.unshift(say("weak"));
  byId("warnings").replaceChildren(...warnings.map((text) => element("li", {}, text)));
}

export function drawContributions({ part, start, recipe }, { prediction, base, contributions }) {
  const now = new Map(Object.entries(contributions));
  const before = new Map(Object.entries(start.explanation.contributions));
  const size = (name) => Math.max(Math.abs(now.get(name) ?? 0), Math.abs(before.get(name) ?? 0));
  const names = [...new Set([...now.keys(), ...before.keys()])].filter(size);
  names.sort((a, b) => size(b) - size(a));
  const rest = names.length > MOST_BARS + 1 ? names.splice(MOST_BARS) : [];
  const sum = (values, some) => some.reduce((total, name) => total + (values.get(name) ?? 0), 0);
  const columns = new Set(part.controls.map(({ name }) => name));
  const labelOf = (name) => (columns.has(name) || recipe.get(name) ? name : `${name} (${say("absent")})`);
  const bars = names.map((name) => [labelOf(name), sum(now, [name]), sum(before, [name])]);
  if (rest.length) bars.push([say("others", { count: rest.length }), sum(now, rest), sum(before, rest)]);

  const ends = bars.flatMap(([, ...values]) => values);
  const [low, high] = [Math.min(0, ...ends), Math.max(0, ...ends)];
  const place = (value) => (value - low) / (high - low || 1);
  const line = (className, label, text, ...marks) => element(
    "tr",
    { className },
    element("th", { scope: "row", title: label }, label),
    element("td", { className: "plot" }, element("div", {}, ...marks)),
    element("td", { className: "value" }, text),
  );
  const scale = Math.max(base, prediction);
  byId("contributions").replaceChildren(
    line("sum", say("base"), amountOfTarget(part, base, scale)),
    ...bars.map(([label, value, old]) => line(
      "effect",
      label,
      amountOfTarget(part, value, scale, "exceptZero"),
      mark("zero", place(0)),
      mark(value > 0 ? "bar up" : "bar down", place(Math.min(value, 0)), place(Math.max(value, 0))),
      Math.abs(place(old) - place(value)) > 0.003 ? mark("tick", place(old)) : "",
    )),
    line("sum", say("prediction"), amountOfTarget(part, prediction)),
  );
}

/** The interval on the target's scale, over the spread of the measured values. */
function drawGauge(part, start, now) {
  const scaled = part.log ? Math.log : Number;
  const ends = [part.edges[0], part.edges.at(-1)];
  const shown = [...ends, now.prediction, now.lower ?? ends[0], now.upper ?? ends[1]].map(scaled);
  const [low, high] = [Math.min(...shown), Math.max(...shown)];
  const place = (value) => (scaled(value) - low) / (high - low);
  const tallest = Math.max(...part.counts);
  const bins = part.counts.map((count, at) => {
    const bin = mark("bin", place(part.edges[at]), place(part.edges[at + 1]));
    bin.style.height = `${(44 * count) / tallest}px`;
    return bin;
  });
  const label = (className, value, text = amountOfTarget(part, value)) =>
    Object.assign(mark(className, place(value)), { textContent: text });
  byId("gauge").replaceChildren(
    ...bins,
    ...part.thresholds.map((value) => label("cut", value, value)),
    mark("band", now.lower === null ? 0 : place(now.lower), now.upper === null ? 1 : place(now.upper)),
    mark("begin", place(start.outlook.prediction)),
    mark("needle", place(now.prediction)),
    mark("measured", place(start.actual)),
    label("end low", ends[0]),
    label("end high", ends[1]),
  );
}

/** No grade is certain or impossible, so rounding must not say so. */
const chanceText = (chance) => (chance < 0.01 ? "<1" : chance > 0.99 ? ">99" : Math.round(100 * chance));

function mark(className, from, to = undefined) {
  const style = { left: percent(from), ...(to !== undefined && { width: percent(to - from) }) };
  return element("i", { className, style });
}
