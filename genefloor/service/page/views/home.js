// The front page, and the results of a search.

import { to } from "../address.js";
import { get } from "../api.js";
import { chips, counted, distinct, facts, h, heading, section } from "../dom.js";
import { destination, finder, KINDS } from "../finder.js";

export function tissueChips(datasets) {
  return chips(distinct(datasets, "tissue").sort().map((tissue) => {
    const own = datasets.filter((row) => row.tissue === tissue);
    return [to("tregs", { tissue }), tissue, counted(own.length, "data set")];
  }));
}

export async function home() {
  const lists = await Promise.all(["datasets", "species", "libraries", "release/show"].map((r) => get(r)));
  const [datasets, species, libraries, provenance] = lists.map((answer) => answer.rows);
  const about = provenance.find((row) => row.item === "release" && row.field === "description");
  const card = (view, title, text) =>
    h("a.card", { href: to(view) }, h("h3", {}, title), h("p", {}, text));
  document.title = "genefloor";
  return [
    h("div.hero", {},
      h("h1", {}, "A reference resource for gene expression"),
      h("p.lead", {}, "Which genes are on, which gene measures total RNA, and which cells make up " +
        "a sample: answered from versioned releases that you can cite and query again."),
      finder("front-search", true)),
    h("div.cards", {},
      card("tregs", "Choose a total RNA gene", "Genes whose puncta track a cell's RNA in smFISH " +
        "or Xenium, ranked for your tissue, with the evidence."),
      card("call", "See which genes are on", "Upload a quantification. Each gene is tested " +
        "against the library's own intergenic noise floor."),
      card("deconvolve", "Estimate cell fractions", "Upload bulk samples, and get their cell " +
        "types from a single-cell reference, corrected for RNA content.")),
    section(`In release ${lists[0].release}`, about?.value,
      facts({
        "Species": distinct([...datasets, ...species], "species").length,
        "Tissues": distinct([...datasets, ...libraries], "tissue").length,
        "Single-cell data sets": datasets.length,
        "Cells": datasets.reduce((sum, row) => sum + (row.n_cells ?? 0), 0) || null,
        "Called libraries": libraries.length || null,
      }),
      datasets.length > 0 && [h("h3", {}, "Tissues with TREGs"), tissueChips(datasets)],
      species.length > 0 && [h("h3", {}, "Species with intergenic regions"),
        chips(species.map((row) =>
          [to("species", { species: row.species }), row.species, counted(row.n_genes, "gene")]))]),
  ];
}

export async function search({ text = "" }) {
  const { rows } = await get("search", { text, top: 30 });
  const exact = rows.filter((row) =>
    [row.name, row.id].some((name) => name?.toLowerCase() === text.toLowerCase()));
  if (exact.length === 1) {
    location.replace(destination(exact[0]));
    return null;
  }
  return [
    heading("Search", `Matches for “${text}”`),
    !rows.length && h("p.note", {}, "No tissue, data set, species or gene of this release is named so."),
    Object.entries(KINDS).map(([kind, title]) => {
      const found = rows.filter((row) => row.kind === kind);
      return found.length > 0 && section(title, null, chips(found.map((row) =>
        [destination(row), row.name, [row.id, row.species].filter(Boolean).join(" · ")])));
    }),
  ];
}
