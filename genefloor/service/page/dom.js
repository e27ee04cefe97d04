// Building elements. Every value goes in as text or as a property, never as markup.

export function h(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(properties)) {
    if (value == null) continue;
    if (key.includes("-") || key === "list") element.setAttribute(key, value);
    else element[key] = value;
  }
  fill(element, children);
  return element;
}

export function fill(element, ...children) {
  const shown = children.flat(Infinity).filter((child) => child != null && child !== false);
  element.replaceChildren(...shown);
}

export function shown(value) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value !== "number") return value ?? "";
  if (Number.isInteger(value) || Math.abs(value) >= 100) {
    return value.toLocaleString("en", { maximumFractionDigits: Math.abs(value) < 1000 ? 1 : 0 });
  }
  return Math.abs(value) < 0.001 ? value.toExponential(1) : value.toPrecision(3);
}

export const percent = (share) => (share == null ? null : `${(100 * share).toFixed(1)}%`);
export const counted = (n, one, many = `${one}s`) => `${shown(n)} ${n === 1 ? one : many}`;
export const distinct = (rows, column) =>
  [...new Set(rows.map((row) => row[column]))].filter((value) => value != null);

export function heading(eyebrow, title, ...lead) {
  document.title = `${title} · genefloor`;
  return [h("p.eyebrow", {}, eyebrow), h("h1", {}, title), lead.length > 0 && h("p.lead", {}, lead)];
}

export const section = (title, lead, ...content) =>
  h("section", {}, h("h2", {}, title), lead && h("p.lead", {}, lead), content);

export const notes = (answer) =>
  answer.notes.length > 0 && h("p.note", {}, answer.notes.join("\n"));
export const failure = (error) => h("p.error", { role: "alert" }, error.message);

export function facts(values) {
  const stated = Object.entries(values).filter(([, value]) => value != null);
  return h("dl.facts", {}, stated.map(([name, value]) =>
    h("div", {}, h("dt", {}, name), h("dd", {}, shown(value)))));
}

const GOOD = new Set(["present", "found", "ranked", "ok"]);
const NEUTRAL = new Set(["absent", "no_data", "not_measured", "not_assessable"]);

export function badges(text) {
  return (text ?? "").split(";").filter(Boolean).map((word) => {
    const tone = GOOD.has(word) ? ".good" : NEUTRAL.has(word) ? "" : ".caution";
    return h(`span.badge${tone}`, {}, word.replaceAll("_", " "));
  });
}

export function meter(label, share) {
  if (label == null) return null;
  return [label, h("span.meter", {}, h("i", { style: `width: ${100 * share}%` }))];
}

export const chips = (items) =>
  h("ul.chips", {}, items.map(([href, name, detail]) =>
    h("li", {}, h("a", { href }, name, detail && h("span.small", {}, detail)))));

// A part of a view that arrives, or fails, by itself.
export function later(promise, waiting = "Loading…") {
  const place = h("div", {}, h("p.small.waiting", { role: "status" }, waiting));
  promise.then((content) => fill(place, content), (error) => fill(place, failure(error)));
  return place;
}

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function action(label, work) {
  const problem = h("span");
  const button = h("button", { type: "button" }, label);
  button.onclick = async () => {
    fill(problem);
    button.textContent = "Working…";
    await work().catch((error) => fill(problem, failure(error)));
    button.textContent = label;
  };
  return [button, problem];
}
