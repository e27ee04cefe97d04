// A table that sorts, filters and pages its rows.

import { current, remember, to } from "./address.js";
import { tsv } from "./api.js";
import { action, fill, h, save, shown } from "./dom.js";

const ROWS_SHOWN = 25;
const byText = new Intl.Collator("en", { numeric: true }).compare;

export const geneColumn = (species) => ({
  name: "symbol",
  title: "Gene",
  always: true,
  cell: (symbol, row) => row.gene_id && h("a",
    { href: to("gene", { gene: row.gene_id, species: row.species ?? species }) },
    symbol ?? row.gene_id),
});

export const datasetColumn = {
  name: "dataset",
  title: "Data set",
  cell: (dataset) => h("a", { href: to("dataset", { dataset }) }, dataset),
};

export function download(route, asked, answer, options) {
  const name = `${route.replace("/", "-")}-${answer.release}.tsv`;
  return action("Download TSV", async () => save(await tsv(route, asked, answer, options), name));
}

// A column is [name, title, more] or an object; `more` may hold `cell`, `hint` and `prose`.
// Columns without values are left out. `key` names the order in the address.
export function table(label, rows, described, { actions = [], key = null } = {}) {
  if (!rows.length) return null;
  const columns = described
    .map((each) => (Array.isArray(each) ? { name: each[0], title: each[1], ...each[2] } : each))
    .filter(({ name, always }) => always || rows.some((row) => (row[name] ?? "") !== ""))
    .map((each) => ({ ...each, isNumber: rows.some((row) => typeof row[each.name] === "number") }));
  let order = (key && current().asked[key]) || "";
  let [visible, start] = [rows, 0];

  const headers = columns.map(({ name, title, hint, isNumber }) =>
    h(isNumber ? "th.number" : "th", { scope: "col" },
      h("button", { type: "button", title: hint, onclick: () => sortBy(name) }, title)));
  const filter = h("input", {
    type: "search", placeholder: "Filter rows", "aria-label": `Filter ${label}`, oninput: arrange,
  });
  const turn = (step) => () => draw(start + step * ROWS_SHOWN);
  const previous = h("button", { type: "button", onclick: turn(-1) }, "Previous");
  const next = h("button", { type: "button", onclick: turn(1) }, "Next");
  const [body, place] = [h("tbody"), h("span.small", { role: "status" })];

  function sortBy(name) {
    order = order === name ? `-${name}` : name;
    if (key) remember({ [key]: order });
    arrange();
  }

  function arrange() {
    const wanted = filter.value.trim().toLowerCase();
    visible = rows.filter((row) => !wanted || columns.some(({ name, isNumber }) =>
      !isNumber && String(row[name] ?? "").toLowerCase().includes(wanted)));
    const sign = order.startsWith("-") ? -1 : 1;
    const sorted = columns.find(({ name }) => name === order.replace(/^-/, ""));
    if (sorted) visible.sort(comparison(sorted, sign));
    headers.forEach((header, at) => {
      header.ariaSort = columns[at] !== sorted ? null : sign > 0 ? "ascending" : "descending";
    });
    draw(0);
  }

  function draw(first) {
    start = first;
    const page = visible.slice(start, start + ROWS_SHOWN);
    fill(body, page.map((row) => h("tr", {}, columns.map(({ name, cell = shown, isNumber, prose }) =>
      h(isNumber ? "td.number" : prose ? "td.prose" : "td", {}, cell(row[name], row))))));
    const range = `${shown(start + 1)}–${shown(start + page.length)} of ${shown(visible.length)}`;
    place.textContent = page.length ? range : "No row matches";
    previous.disabled = start === 0;
    next.disabled = start + ROWS_SHOWN >= visible.length;
  }

  arrange();
  const isLong = rows.length > ROWS_SHOWN;
  return h("div", {},
    h("div.scroll", { tabIndex: 0, role: "region", "aria-label": label },
      h("table", { "aria-label": label }, h("thead", {}, h("tr", {}, headers)), body)),
    (isLong || actions.length > 0) && h("div.actions", {}, actions,
      isLong && [filter, h("span.pager", {}, place, previous, next)]));
}

// Missing values go last in either direction. Infinity arrives as text.
function comparison({ name, isNumber }, sign) {
  return (first, second) => {
    const [a, b] = [first[name], second[name]];
    if (a == null || b == null) return (a == null) - (b == null);
    return sign * (isNumber ? Number(a) - Number(b) || 0 : byText(String(a), String(b)));
  };
}
