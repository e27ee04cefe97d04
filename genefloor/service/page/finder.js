// The search box, with suggestions that work by keyboard.

import { to } from "./address.js";
import { get } from "./api.js";
import { fill, h } from "./dom.js";

export const KINDS = { tissue: "Tissue", dataset: "Data set", species: "Species", gene: "Gene" };

export function destination({ kind, name, id, species }) {
  if (kind === "gene") return to("gene", { gene: id, species });
  return to(kind === "tissue" ? "tregs" : kind, { [kind]: name });
}

export function finder(id, withButton) {
  let [matches, chosen, timer] = [[], -1, null];
  const list = h("ul", { id: `${id}-matches`, role: "listbox", hidden: true });
  const box = h("input", {
    id, type: "search", role: "combobox", autocomplete: "off", maxLength: 200,
    placeholder: "Tissue or gene", "aria-label": "Search a tissue or a gene",
    "aria-controls": list.id, "aria-autocomplete": "list", "aria-expanded": "false",
  });

  function show(rows, at = -1) {
    [matches, chosen] = [rows, at];
    fill(list, rows.map((match, place) => h("li",
      {
        id: `${id}-${place}`, role: "option", "aria-selected": place === at,
        onmousedown: (event) => { event.preventDefault(); open(destination(match)); },
      },
      match.name,
      h("span.small", {}, [KINDS[match.kind], match.species].filter(Boolean).join(" · ")))));
    list.hidden = !rows.length;
    box.ariaExpanded = String(rows.length > 0);
    box.setAttribute("aria-activedescendant", at < 0 ? "" : `${id}-${at}`);
    list.children[at]?.scrollIntoView({ block: "nearest" });
  }

  function open(address) {
    box.value = "";
    show([]);
    location.assign(address);
  }

  async function suggest() {
    const text = box.value.trim();
    const answer = text && await get("search", { text, top: 5 }).catch(() => null);
    if (text === box.value.trim() && document.activeElement === box) show(answer?.rows ?? []);
  }

  box.oninput = () => {
    chosen = -1;
    clearTimeout(timer);
    timer = setTimeout(suggest, 120);
  };
  box.onblur = () => show([]);
  box.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") show([]);
    if (!step || !matches.length) return;
    event.preventDefault();
    show(matches, (Math.max(chosen, step < 0 ? 0 : -1) + step + matches.length) % matches.length);
  };
  const onsubmit = (event) => {
    event.preventDefault();
    const text = box.value.trim();
    if (text) open(chosen < 0 ? to("search", { text }) : destination(matches[chosen]));
  };
  return h("form.finder", { role: "search", onsubmit },
    box, withButton && h("button", { type: "submit" }, "Search"), list);
}
