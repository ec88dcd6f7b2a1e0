// Ask for recipes that reach a goal, and list them.

import { amountOfTarget, ask, byId, element, intervalText, shortAmount } from "./tools.js";
import { language, say } from "./words.js";

export function showGoalBoxes() {
  const count = { value: 1, range: 2 }[byId("aim").value] ?? 0;
  [byId("goal-low"), byId("goal-high")].forEach((box, at) => (box.hidden = box.disabled = at >= count));
}

export async function findRecipes({ row, recipe }) {
  const [aim, low, high] = [byId("aim").value, byId("goal-low").valueAsNumber, byId("goal-high").valueAsNumber];
  const goal = { value: low, range: [Math.min(low, high), Math.max(low, high)] }[aim] ?? aim;
  const body = { goal, row: Object.fromEntries(row), start: byId("near").checked ? Object.fromEntries(recipe) : null };
  byId("search").disabled = true;
  byId("proposals").replaceChildren(element("p", { className: "quiet" }, say("searching")));
  try {
    return { ...(await ask("page/design", {}, { ...body, lang: language() })), before: new Map(recipe) };
  } finally {
    byId("search").disabled = false;
    byId("proposals").replaceChildren();
  }
}

/** One that differs from the recipe that was on screen shows both amounts. */
function ingredient(code, before, after) {
  const [from, to] = [before, after].map(shortAmount);
  const text = from === to ? `${code} ` : `${code} ${from} → `;
  return element("li", { className: from === to ? "" : "changed" }, text, element("strong", {}, to));
}

export function drawProposals({ part, found }, onLoad) {
  const cards = (found?.proposals ?? []).map((proposal) => {
    const gone = [...found.before].filter(([, amount]) => amount).map(([code]) => [code, 0]);
    const amounts = [...new Map([...gone, ...Object.entries(proposal.recipe)])].sort(([, a], [, b]) => b - a);
    const verdict = proposal.meets_goal ? "meets" : "misses";
    return element(
      "article",
      {},
      element(
        "div",
        { className: "heading" },
        element(
          "div",
          { className: "line" },
          element("b", {}, amountOfTarget(part, proposal.prediction)),
          element("span", { className: "quiet" }, `(${intervalText(part, proposal)})`),
          proposal.grade === null ? "" : element("span", { className: "chip" }, `${say("grade")} ${proposal.grade}`),
          element("span", { className: `chip ${verdict}` }, say(verdict)),
        ),
        element("button", { type: "button", onclick: () => onLoad(proposal) }, say("load")),
      ),
      element("ul", {}, ...amounts.map(([code, amount]) => ingredient(code, found.before.get(code) ?? 0, amount))),
      element("p", { className: "quiet" }, proposal.warnings),
    );
  });
  const notes = (found?.notes ?? []).map((note) => element("p", { className: "quiet" }, note));
  byId("proposals").replaceChildren(...cards, ...notes);
}
