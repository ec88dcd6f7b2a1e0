// Ask for recipes that reach a goal, and list them.

import { amountOfTarget, ask, byId, element, intervalText } from "./tools.js";
import { say, translated } from "./words.js";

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
    return await ask("page/design", {}, body);
  } finally {
    byId("search").disabled = false;
    byId("proposals").replaceChildren();
  }
}

export function drawProposals({ part, found }, onLoad) {
  const cards = (found?.proposals ?? []).map((proposal) => {
    const amounts = Object.entries(proposal.recipe).sort(([, a], [, b]) => b - a);
    const verdict = proposal.meets_goal ? "meets" : "misses";
    return element(
      "article",
      {},
      element(
        "div",
        { className: "line" },
        element("b", {}, amountOfTarget(part, proposal.prediction)),
        element("span", { className: "quiet" }, `(${intervalText(part, proposal)})`),
        element("span", { className: `chip ${verdict}` }, say(verdict)),
        element("button", { type: "button", onclick: () => onLoad(proposal) }, say("load")),
      ),
      element("ul", {}, ...amounts.map(([code, amount]) => element("li", {}, code, " ", element("strong", {}, amount)))),
      element("p", { className: "quiet" }, proposal.warnings.split("; ").map(translated).join("; ")),
    );
  });
  const notes = (found?.notes ?? []).map((note) => element("p", { className: "quiet" }, translated(note)));
  byId("proposals").replaceChildren(...cards, ...notes);
}
