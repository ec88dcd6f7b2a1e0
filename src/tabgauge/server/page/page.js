// The page's state, and what each action does to it.

import { drawCurves, fieldFor } from "./fields.js";
import { drawProposals, findRecipes, showGoalBoxes } from "./goal.js";
import { drawContributions, drawOutlook } from "./outlook.js";
import { amountOfTarget, ask, byId, decimalsFor, element, fixed, NeedsToken, rounded } from "./tools.js";
import { isKorean, language, rowName, say, setLanguage } from "./words.js";

const FIRST_FIELDS = 12;
const MORE_FIELDS = 24;
const MOST_CURVES = 60;

// Rows and recipes are Maps, since a user's name may be `constructor` or a number.
const state = { run: null, partName: null, part: null, start: null, row: null, recipe: null, found: null };
let fields = { inputs: [], amounts: [] };
let shownInputs = FIRST_FIELDS;
let anchor = null;

// Actions run one after another, so that answers cannot arrive out of order.
const queue = [];
let isWorking = false;

/** An action replaces a waiting one with the same key, as a slider's next position does. */
async function act(action, key = undefined) {
  if (key !== undefined && queue.at(-1)?.key === key) queue.pop();
  queue.push({ action, key });
  if (isWorking) return;
  isWorking = true;
  document.body.ariaBusy = "true";
  byId("error").hidden = true;
  while (queue.length) {
    await attempt(queue.shift().action);
    if (state.start) await attempt(refresh);
  }
  isWorking = false;
  document.body.ariaBusy = "false";
}

async function attempt(action) {
  try {
    await action();
  } catch (error) {
    byId("login").hidden = !(error instanceof NeedsToken);
    Object.assign(byId("error"), { textContent: error.message, hidden: !error.message });
  }
}

/** The quickest answer first. The slower ones are left out while the user is still moving. */
async function refresh() {
  showValues();
  const body = bodyOf(state.row, state.recipe);
  drawOutlook(state, (await ask("predict", {}, { ...body, lang: language() })).rows[0]);
  if (queue.length) return;
  drawContributions(state, (await ask("explain", {}, body)).rows[0]);
  if (queue.length) return;
  const sliders = [...fields.amounts, ...fields.inputs].filter(({ chart }) => chart).slice(0, MOST_CURVES);
  const about = { row: body.rows[0], recipe: body.recipes?.[0], names: sliders.map(({ name }) => name) };
  drawCurves(sliders, await ask("page/curves", { part: state.partName }, about), state.part.log);
}

function bodyOf(row, recipe) {
  return { rows: [Object.fromEntries(row)], ...(recipe && { recipes: [Object.fromEntries(recipe)] }) };
}

const mapOf = (object) => object && new Map(Object.entries(object));

async function open() {
  state.run = await ask("page/run");
  setLanguage(localStorage.getItem("language") ?? state.run.lang);
  byId("login").hidden = true;
  byId("target").textContent = state.run.target;
  document.title = `${state.run.target} · tabgauge`;
  byId("by").textContent = state.run.by;
  byId("family").hidden = !state.run.by;
  byId("part").replaceChildren(...state.run.parts.map((value) => element("option", { value }, value)));
  await choosePart(state.run.parts[0]);
  document.querySelector("main").hidden = false;
}

async function choosePart(partName) {
  const part = await ask("page/part", { part: partName });
  const start = await loadStart(partName, part.typical);
  Object.assign(state, { partName, part, start, found: null });
  byId("find-start").value = byId("find-input").value = "";
  shownInputs = FIRST_FIELDS;
  adopt(start);
  await drawPart();
}

async function loadStart(part, number) {
  const start = await ask("page/start", { part, number });
  const [row, recipe] = [mapOf(start.row), mapOf(start.recipe)];
  const body = bodyOf(row, recipe);
  const [outlook] = (await ask("predict", {}, body)).rows;
  const [explanation] = (await ask("explain", {}, body)).rows;
  return { ...start, row, recipe, outlook, explanation };
}

function adopt({ row, recipe }) {
  state.row = new Map(row);
  state.recipe = recipe && new Map([...recipe].sort(([, a], [, b]) => b - a));
  anchor = null;
  drawAmounts();
}

async function drawPart() {
  const { run, part } = state;
  const error = part.rmse_log
    ? say("factor", { factor: fixed(Math.exp(part.rmse_log), 2) })
    : `R² ${part.r2 === null ? "–" : fixed(part.r2, 2)}, RMSE ${amountOfTarget(part, part.rmse)}`;
  const table = run.table === "the table" ? say("frame") : run.table;
  byId("facts").textContent = say("facts", { table, rows: fixed(part.rows, 0), error });
  byId("recipe").hidden = byId("goal").hidden = !part.ingredients;
  byId("recipe-hint").textContent = say(part.filler ? "fillerHint" : "rescaleHint", part);
  byId("codes").replaceChildren(...(part.ingredients ?? []).map(
    ({ name, recipes }) => element("option", { value: name, label: say("usedIn", { count: recipes }) }),
  ));
  drawInputs();
  drawAmounts();
  drawProposals(state, tryProposal);
  await drawStarts();
}

async function drawStarts() {
  const found = await ask("page/starts", { part: state.partName, find: byId("find-start").value });
  const { start, part } = state;
  const starts = found.some(({ number }) => number === start.number) ? found : [start, ...found];
  byId("start").replaceChildren(...starts.map(({ number, name, actual }) => element(
    "option",
    { value: number, selected: number === start.number },
    say("startOption", { name: rowName(name), actual: amountOfTarget(part, actual) }),
  )));
  return found;
}

function drawInputs() {
  const { controls } = state.part;
  const wanted = byId("find-input").value.trim().toLowerCase();
  const matching = controls.filter(({ name }) => name.toLowerCase().includes(wanted));
  fields.inputs = matching.slice(0, shownInputs).map((control) => {
    const field = fieldFor(control, (value) => {
      state.row.set(control.name, value);
      field.show(value, state.start.row.get(control.name));
      act(() => {}, "refresh");
    });
    return field;
  });
  byId("inputs").hidden = !controls.length;
  byId("find-input").hidden = controls.length <= FIRST_FIELDS;
  byId("controls").replaceChildren(...fields.inputs.map(({ node }) => node));
  byId("more").hidden = matching.length <= shownInputs;
  byId("more").textContent = say("more", { count: fixed(matching.length - shownInputs, 0) });
}

function drawAmounts() {
  const ingredients = new Map(state.part.ingredients?.map((each) => [each.name, each]));
  fields.amounts = [...(state.recipe?.keys() ?? [])].map((name) => {
    const { known, ends: [low, high] } = ingredients.get(name);
    const control = { name, kind: "number", isAmount: true, low, high, known };
    const field = fieldFor(control, (amount) => act(() => setAmount(name, amount ?? 0), `amount ${name}`));
    const title = say("remove", { name });
    const onclick = () => act(() => removeIngredient(name));
    field.node.append(element("button", { type: "button", className: "icon remove", title, ariaLabel: title, onclick }, "×"));
    return field;
  });
  byId("amounts").replaceChildren(...fields.amounts.map(({ node }) => node));
}

function showValues() {
  const { row, recipe, start } = state;
  for (const field of fields.inputs) field.show(row.get(field.name), start.row.get(field.name));
  if (!recipe) return;
  for (const field of fields.amounts) {
    // The slider in the user's hand is ahead of the last answer.
    if (queue.at(-1)?.key !== `amount ${field.name}`) {
      field.show(recipe.get(field.name), start.recipe.get(field.name) ?? 0);
    }
  }
  byId("total").textContent = fixed([...recipe.values()].reduce((a, b) => a + b), 2);
}

/** Moves of one ingredient all begin from one recipe, so that moving back restores it. */
async function setAmount(code, amount) {
  if (anchor?.code !== code) anchor = { code, recipe: Object.fromEntries(state.recipe) };
  try {
    const changed = mapOf(await ask("page/amount", { part: state.partName }, { ...anchor, amount }));
    const codes = new Set([...state.recipe.keys(), ...changed.keys()]);
    const isLonger = codes.size > state.recipe.size;
    state.recipe = new Map([...codes].map((name) => [name, changed.get(name) ?? 0]));
    if (isLonger) drawAmounts();
  } catch (error) {
    drawAmounts();
    throw error;
  }
}

async function removeIngredient(code) {
  await setAmount(code, 0);
  state.recipe.delete(code);
  anchor = null;
  drawAmounts();
}

async function addIngredient(text) {
  const { ingredients } = state.part;
  const known = ingredients.find(({ name }) => name === text)
    ?? ingredients.find(({ name }) => name.toLowerCase() === text.toLowerCase());
  if (!known) throw new Error(say("noSuchCode", { name: text }));
  if (!state.recipe.get(known.name)) await setAmount(known.name, rounded(known.usual, decimalsFor(known.usual, 3)));
  byId("code").value = "";
}

function tryProposal({ row, recipe }) {
  act(() => adopt({ row: [...state.row, ...mapOf(row)], recipe: mapOf(recipe) }));
}

async function chooseStart(number) {
  state.start = await loadStart(state.partName, number);
  adopt(state.start);
}

function onSubmit(id, handle) {
  byId(id).onsubmit = (event) => {
    event.preventDefault();
    handle();
  };
}

byId("part").onchange = ({ target }) => act(() => choosePart(target.value), "part");
byId("start").onchange = ({ target }) => act(() => chooseStart(target.value), "start");
byId("reset").onclick = () => act(() => adopt(state.start));
byId("find-start").oninput = () => act(async () => {
  const [first] = await drawStarts();
  const isExact = first?.name.toLowerCase() === byId("find-start").value.trim().toLowerCase();
  if (isExact) await chooseStart(first.number).then(drawStarts);
}, "find");
byId("find-input").oninput = () => act(drawInputs, "inputs");
byId("more").onclick = () => act(() => {
  shownInputs += MORE_FIELDS;
  drawInputs();
});
byId("aim").onchange = showGoalBoxes;
byId("language").onclick = () => {
  localStorage.setItem("language", isKorean() ? "en" : "ko");
  setLanguage(localStorage.getItem("language"));
  if (state.part) act(drawPart);
};
onSubmit("add", () => act(() => addIngredient(byId("code").value.trim())));
onSubmit("goal-form", () => act(async () => {
  state.found = await findRecipes(state);
  drawProposals(state, tryProposal);
}));
onSubmit("login", () => {
  sessionStorage.setItem("token", byId("token").value.trim());
  act(open);
});

setLanguage(localStorage.getItem("language") ?? (navigator.language.startsWith("ko") ? "ko" : "en"));
showGoalBoxes();
act(open);
