// Elements, numbers and requests. Users' text only ever becomes a text node or a property.

import { say } from "./words.js";

export const byId = (id) => document.getElementById(id);

export function element(tag, { style, ...properties } = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  Object.assign(node.style, style);
  node.append(...children);
  return node;
}

export const percent = (share) => `${100 * Math.min(Math.max(share, 0), 1)}%`;

/** The decimals that show this many digits of a number of this size. */
export function decimalsFor(size, digits) {
  return size ? Math.min(Math.max(digits - 1 - Math.floor(Math.log10(Math.abs(size))), 0), 15) : 0;
}

export const rounded = (value, decimals) => Number(value.toFixed(decimals));

/** An ingredient's amount, with three digits or two decimals. */
export const shortAmount = (amount) => rounded(amount, Math.max(decimalsFor(amount, 3), 2));

export function fixed(value, decimals, signDisplay = "negative") {
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  return value.toLocaleString("en", { ...digits, signDisplay }).replace("-", "−");
}

/** A value of the target, with the digits that the model's error leaves meaningful. */
export function amountOfTarget(part, value, size = value, signDisplay = undefined) {
  return fixed(value, part.log ? decimalsFor(size, 3) : decimalsFor(part.rmse, 3), signDisplay);
}

export function intervalText(part, { lower, upper }) {
  if (lower === null || upper === null) return say("unbounded");
  return say("span", { low: amountOfTarget(part, lower), high: amountOfTarget(part, upper) });
}

export class NeedsToken extends Error {}

export async function ask(path, query = {}, body = undefined) {
  const token = sessionStorage.getItem("token");
  const response = await fetch(`${path}?${new URLSearchParams(query)}`, {
    method: body ? "POST" : "GET",
    headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
    body: JSON.stringify(body),
  }).catch(() => {
    throw new Error(say("offline"));
  });
  if (response.ok) return response.json();
  if (response.status === 401) throw new NeedsToken(token ? say("tokenWrong") : "");
  throw new Error((await response.json().catch(() => ({}))).detail ?? response.statusText);
}
