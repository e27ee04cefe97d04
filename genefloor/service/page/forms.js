// Forms, whose values go into the address.

import { changed } from "./address.js";
import { h } from "./dom.js";

export const field = (label, control, width = "") => h(`label${width}`, {}, label, control);

export const input = (name, value, properties = {}) =>
  h("input", { name, value: value ?? "", autocomplete: "off", ...properties });

// Each choice is a value, or a value and its label.
export function select(name, value, choices, properties = {}) {
  const pairs = choices.map((choice) => (Array.isArray(choice) ? choice : [choice, choice]));
  if (value && !pairs.some(([own]) => own === value)) pairs.push([value, value]);
  return h("select", { name, ...properties }, pairs.map(([own, label]) =>
    h("option", { value: own, selected: own === value }, label)));
}

export const names = (text) => (text ?? "").split(/[\s,;]+/).filter(Boolean);

export function form(tag, label, fields, act) {
  const element = h(tag, { id: label.toLowerCase().replaceAll(" ", "-") }, fields,
    h("button", { type: "submit" }, label));
  element.onsubmit = (event) => {
    event.preventDefault();
    act(Object.fromEntries(new FormData(element)));
  };
  return element;
}

export const go = (changes) => location.assign(changed(changes));
