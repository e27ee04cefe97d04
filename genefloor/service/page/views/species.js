// The species, one species' reference, and the genes that are on in a tissue.

import { to } from "../address.js";
import { get, tsv, url } from "../api.js";
import { action, badges, chips, counted, distinct, facts, h, heading, notes, percent, save, section } from "../dom.js";
import { figure } from "../figure.js";
import { download, geneColumn, table } from "../table.js";
import { tissueChips } from "./home.js";

const LEAD = "Reads on curated intergenic regions show a library's noise floor. A gene counts as " +
  "expressed when it clears that floor.";

export async function species({ species: name }) {
  const answers = await Promise.all(["species", "datasets", "libraries"].map((route) => get(route)));
  const [references, datasets, libraries] = answers.map(({ rows }) =>
    rows.filter((row) => !name || row.species.toLowerCase() === name.toLowerCase()));
  if (!name) return overview(references, datasets);
  const [about] = references;
  if (!about && !datasets.length) throw new Error(`This release has no species named “${name}”.`);
  return [
    heading("Species", (about ?? datasets[0]).species, about?.curation ? LEAD
      : "This release has no reference intergenic regions for it, so no background for its libraries."),
    about && facts({
      "Genes": about.n_genes, "Transcripts": about.n_transcripts, "Candidate regions": about.n_candidates,
      "Reference regions": about.n_reference, "Curation": about.curation,
      "Threshold, log2 TPM": about.mitt_log2, "Libraries pooled": about.n_libraries,
    }),
    about?.curation && reference(about),
    libraries.length > 0 && storedCalls(about.species, libraries),
    datasets.length > 0 && section("Tissues with TREGs", null, tissueChips(datasets)),
  ];
}

function overview(references, datasets) {
  const rows = distinct([...references, ...datasets], "species").sort().map((name) => ({
    ...references.find((row) => row.species === name),
    species: name,
    n_datasets: datasets.filter((row) => row.species === name).length,
  }));
  return [
    heading("Species", "Species and their references", LEAD),
    table("Species", rows, [
      ["species", "Species", { cell: (name) => h("a", { href: to("species", { species: name }) }, name) }],
      ["n_genes", "Genes"], ["n_candidates", "Candidate regions"], ["n_reference", "Reference regions"],
      ["curation", "Curation"], ["n_datasets", "Single-cell data sets"],
    ]) ?? h("p.note", {}, "This release has no species."),
  ];
}

function reference({ species: name, curation }) {
  const wanted = { species: name };
  return section("Reference intergenic regions", null,
    curation === "imported" ? h("p.lead", {}, "They were imported, and curated elsewhere.")
      : figure("curation-figure", wanted, "Candidate regions and coding genes in the pooled " +
        "libraries. Regions above the maximum intergenic TPM threshold (MITT) may be missing genes."),
    h("div.actions", {},
      h("a.button", { href: to("call", wanted) }, "Call a library"),
      h("a.button", { href: url("curation-report", wanted) }, "Curation report"),
      action("Download regions", async () =>
        save(await tsv("regions", wanted, await get("regions", wanted)), "regions.tsv")),
      h("a.button", { href: to("release", wanted) }, "Cite it")));
}

function storedCalls(name, libraries) {
  return section("Genes that are on, by tissue", null,
    chips(distinct(libraries, "tissue").sort().map((tissue) => [
      to("expressed", { species: name, tissue }), tissue,
      counted(libraries.filter((row) => row.tissue === tissue).length, "library", "libraries"),
    ])),
    table("Libraries", libraries, [
      ["library", "Library"], ["tissue", "Tissue"], ["condition", "Condition"],
      ["status", "Status", { cell: badges }], ["matt", "Lowest TPM present"],
      ["coding_present", "Coding genes present", { cell: percent }], ["flags", "Flags", { cell: badges }],
    ]));
}

export async function expressed({ species: name, tissue }) {
  if (!name || !tissue) return species({ species: name });
  const wanted = { species: name, tissue };
  const answer = await get("expressed", wanted);
  return [
    heading("Stored calls", `Genes that are on in ${tissue}`,
      `${counted(distinct(answer.rows, "gene_id").length, "gene")} of `,
      h("a", { href: to("species", { species: name }) }, name), " are called present."),
    notes(answer),
    table("Genes that are present", answer.rows, [
      geneColumn(name), ["gene_id", "Id"], ["condition", "Condition"], ["call", "Call", { cell: badges }],
      ["tpm", "Mean TPM"], ["score", "Merged p or q"], ["n_libraries", "Libraries"],
    ], { key: "sort", actions: download("expressed", wanted, answer) }),
  ];
}
