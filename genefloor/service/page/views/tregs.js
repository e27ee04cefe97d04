// A tissue's total RNA expression genes, their evidence, and panels of them.

import { remember, to } from "../address.js";
import { get, url } from "../api.js";
import { badges, counted, distinct, fill, h, heading, later, meter, notes, percent, section } from "../dom.js";
import { figure } from "../figure.js";
import { field, form, go, input, names, select } from "../forms.js";
import { datasetColumn, download, geneColumn, table } from "../table.js";
import { tissueChips } from "./home.js";

const FACTS = { species: "Species", assay: "Assay", age: "Age", disease: "Disease" };
const LEAD = "A total RNA expression gene (TREG) is found in nearly every cell, in proportion to " +
  "the cell's RNA, so its puncta measure RNA content.";
const FIGURES = {
  "total-rna": ["Against total RNA", "A good gene rises with the cell's total along one line in " +
    "every type. Points are sampled cells; lines are fits within each type."],
  ranks: ["Rank in each type", "A good gene holds one expression rank in every cell. Median, " +
    "middle half and middle 90% of the sampled cells; orange genes failed a filter."],
  stability: ["Stability", "Bars hold 90% of the ranks when cells are resampled within their type."],
  zeros: ["Zeros", "The top-half genes (grey) in each group of cells. A gene passes if it lies " +
    "left of the cutoff in all of them."],
  cutoffs: ["Cutoffs", "Genes that pass at each cutoff. The limiting group lets the fewest pass."],
};
const share = { cell: percent };

export async function tregs(asked) {
  const { rows: datasets } = await get("datasets");
  if (!asked.tissue && !asked.dataset) {
    return [
      heading("Total RNA expression genes", "Choose a tissue", LEAD),
      filters(asked, datasets),
      datasets.length ? tissueChips(datasets) : h("p.note", {}, "This release has no data sets."),
    ];
  }
  const { tissue, dataset, species, assay, age, disease } = asked;
  const cell_type = asked.cell_type?.split(",").map((name) => name.trim());
  const scope = { tissue, dataset, species, assay, age, disease, cell_type };
  const overview = await get("tregs", { ...scope, top: 1 });
  const start = [
    heading("Total RNA expression genes", `TREGs for ${tissue ?? dataset}`, LEAD),
    filters(asked, datasets),
  ];
  if (!overview.rows.length) return [start, await noData(asked, overview, datasets)];

  const rankings = rankingsOf(overview.rows, datasets);
  const ranking = rankings.find(({ key }) => key === asked.ranking) ?? rankings[0];
  return [
    start,
    rankings.length > 1 && form("form.fields", "Show ranking", field("Ranking",
      select("ranking", ranking.key, rankings.map(({ key, label }) => [key, label])), ".wide"), go),
    await rankingTable(asked, scope, ranking),
    ranking.facts ? evidence(asked, ranking) : sources(asked, rankings),
    verdicts(asked, ranking.facts ? { dataset: ranking.facts.dataset } : scope, ranking),
    ranking.facts?.n_cells && panel(asked, ranking),
  ];
}

function filters(asked, datasets) {
  const choices = Object.entries(FACTS).map(([name, label]) => {
    const values = distinct(datasets, name).sort();
    return (values.length > 1 || !!asked[name]) &&
      field(label, select(name, asked[name], [["", "any"], ...values]));
  });
  return form("form.fields.panel", "Find genes", [
    field("Tissue", input("tissue", asked.tissue, { list: "tissues", required: !asked.dataset })),
    h("datalist", { id: "tissues" }, distinct(datasets, "tissue").map((value) => h("option", { value }))),
    choices,
    field("Has cell types", input("cell_type", asked.cell_type, { placeholder: "any" })),
    field("Highest mean count", input("max_count", asked.max_count,
      { type: "number", min: 0, step: "any", placeholder: "no ceiling" })),
    field("Genes", select("top", asked.top ?? "10",
      [["10", "best 10"], ["25", "best 25"], ["100", "best 100"], ["all", "all ranked"]])),
  ], (values) => go({ ...values, ranking: null, dataset: values.tissue ? null : asked.dataset }));
}

async function noData({ tissue }, overview, datasets) {
  const { rows } = await get("libraries");
  const called = distinct(rows.filter((row) => row.tissue.toLowerCase() === tissue?.toLowerCase()), "species");
  return [
    h("p.note", {}, overview.notes.join(" ").replace(/ `genefloor list.*/, "")),
    called.map((species) => h("p", {}, "The release does have bulk calls: ",
      h("a", { href: to("expressed", { species, tissue }) }, `genes that are on in ${species} ${tissue}`), ".")),
    datasets.length > 0 && section("Tissues with TREGs", null, tissueChips(datasets)),
  ];
}

// A consensus has no `facts`, as it is no data set.
function rankingsOf(rows, datasets) {
  return rows.map(({ dataset, subset, rank_invariance }) => {
    const facts = rank_invariance == null ? null : datasets.find((row) => row.dataset === dataset);
    const key = subset === "all" ? dataset : `${dataset} / ${subset}`;
    const species = facts?.species ?? dataset.match(/^consensus \((.*)\)$/s)?.[1];
    return { key, label: facts ? `${key} (${facts.tissue})` : key, dataset, subset, facts, species };
  });
}

async function rankingTable(asked, scope, { facts, dataset, subset, species }) {
  const top = asked.top === "all" ? 10_000 : asked.top ?? 10;
  const wanted = {
    ...(facts ? { dataset } : { ...scope, species: species ?? scope.species }),
    subset, top, limit: top, evidence: true, max_count: asked.max_count,
  };
  const answer = await get("tregs", wanted);
  // The consensus comes before the rankings that it is of.
  answer.rows = answer.rows.filter((row) => row.dataset === answer.rows[0].dataset);
  const about = facts && [
    facts.species,
    facts.tissue,
    facts.n_cells ? `${facts.n_cells.toLocaleString("en")} ${facts.assay ?? "cells"}` : "an imported ranking",
    facts.n_cell_types && counted(facts.n_cell_types, "cell type"),
    facts.n_donors && counted(facts.n_donors, "donor"),
    answer.rows.length && `${counted(answer.rows[0].n_ranked, "gene")} ranked`,
  ].filter(Boolean).join(" · ");
  const report = facts && h("a.button", { href: url("treg-report", { dataset }) }, "Full report");
  return [
    facts && h("p.small", {}, datasetColumn.cell(dataset), ` · ${about}`),
    notes(answer),
    !answer.rows.length && h("p.note", {}, "No ranked gene is below that mean count."),
    table("Ranked genes", answer.rows, [
      ["rank", "Rank", { hint: "By rank invariance; 1 is best" }],
      geneColumn(species),
      ["gene_id", "Id"],
      ...(facts ? [] : [
        ["relative_rank", "Mean relative rank", { hint: "1 is best" }],
        ["n_rankings", "Data sets that rank it"],
      ]),
      ["max_proportion_zero", "Worst zeros", { ...share, hint: "Cells without the gene, in its worst group" }],
      ["total_rna_slope", "Slope", { hint: "Of log2 count on log2 total RNA" }],
      ["total_rna_t", "Total RNA t", { hint: "Moderated t against total counts" }],
      ["mean_count", "Mean count"],
      ["stability", "Stability", {
        hint: "Resamples in which it is in the top ten",
        cell: (value) => meter(value == null ? null : `${Math.round(100 * value)}%`, value),
      }],
      ["worst_rank_without_donor", "Worst rank", { hint: "Leaving out each donor in turn" }],
      ["flags", "Flags", { cell: badges }],
    ], { key: "sort", actions: [download("tregs", wanted, answer), report] }),
    answer.rows.some((row) => row.flags?.includes("too_abundant")) && h("p.small", {},
      "A gene flagged too abundant keeps its rank, but its puncta may merge and be undercounted."),
  ];
}

function evidence(asked, { dataset }) {
  const tabs = get("treg-figures", { dataset }).then(({ rows }) => {
    const offered = Object.keys(FIGURES).filter((name) => rows.some((row) => row.figure === name));
    if (!offered.length) return h("p.small", {}, "This ranking was imported without its evidence.");
    const place = h("div");
    const buttons = offered.map((name) => h("button",
      { type: "button", onclick: () => { remember({ figure: name }); draw(name); } }, FIGURES[name][0]));
    function draw(name) {
      buttons.forEach((button, at) => { button.ariaPressed = String(offered[at] === name); });
      fill(place, figure("treg-figure", { dataset, figure: name }, FIGURES[name][1]));
    }
    draw(offered.includes(asked.figure) ? asked.figure : offered[0]);
    return [h("div.actions", { role: "group", "aria-label": "Figures" }, buttons), place];
  });
  return section("Evidence", null, later(tabs));
}

function sources(asked, rankings) {
  const rows = rankings.filter(({ facts, subset }) => facts && subset === "all").map(({ facts }) => facts);
  const cell = (dataset) => h("a", { href: to("tregs", { ...asked, ranking: dataset }) }, dataset);
  return section("Evidence", "Open a data set for its own ranking, figures and panels.",
    table("Data sets of the tissue", rows, [
      ["dataset", "Data set", { cell }], ["tissue", "Tissue"], ...Object.entries(FACTS),
      ["n_cells", "Cells"], ["n_donors", "Donors"], ["n_ranked", "Genes ranked"],
    ]));
}

function verdicts(asked, scope, { species, subset }) {
  const gene = names(asked.gene);
  return section("Why not my gene?", "See how a gene fared, such as a housekeeping gene.",
    form("form.fields", "Explain", field("Ids or symbols", input("gene", asked.gene), ".wide"), go),
    gene.length > 0 && later(get("tregs", { ...scope, subset, gene }).then(({ rows }) =>
      table("How the genes fared", rows, [
        ["query", "Asked"], geneColumn(species), datasetColumn,
        ["status", "Status", { cell: badges }], ["reason", "Reason", { prose: true }],
      ]))));
}

function panel(asked, { dataset, species }) {
  const wanted = { dataset, size: asked.size, probes: names(asked.probes), max_count: asked.max_count };
  return section("Design a panel", "The summed puncta of a few genes track total RNA better than one.",
    form("form.fields", "Choose panel", [
      field("Channels", input("size", asked.size ?? "3", { type: "number", min: 1, max: 20, required: true })),
      field("Available probes", input("probes", asked.probes, { placeholder: "any ranked gene" }), ".wide"),
    ], go),
    asked.size && later(get("panel", wanted).then((answer) => [
      table("Panel", answer.rows, [
        ["step", "Step"], geneColumn(species), ["rank", "Rank"],
        ["r2", "Held-out R²", { hint: "Of the panel up to this step" }],
        ["bias", "Bias between types"], ["r2_top_gene", "R² of the top gene"],
      ], { actions: download("panel", wanted, answer) }),
      notes(answer),
    ]), "Choosing…"));
}
