// The single-cell data sets, and one data set's cell types and markers.

import { to } from "../address.js";
import { get } from "../api.js";
import { facts, h, heading, later, meter, notes, percent, section, shown } from "../dom.js";
import { figure } from "../figure.js";
import { datasetColumn, download, geneColumn, table } from "../table.js";

export async function datasets() {
  const answer = await get("datasets");
  return [
    heading("Data sets", "Single-cell data sets", "The sources of the TREGs, markers and signatures."),
    notes(answer),
    table("Data sets", answer.rows, [
      datasetColumn, ["species", "Species"],
      ["tissue", "Tissue", { cell: (tissue) => h("a", { href: to("tregs", { tissue }) }, tissue) }],
      ["assay", "Assay"], ["age", "Age"], ["disease", "Disease"], ["n_cells", "Cells"],
      ["n_cell_types", "Cell types"], ["n_donors", "Donors"], ["n_ranked", "Genes ranked"],
    ], { key: "sort", actions: download("datasets", {}, answer) }),
  ];
}

export async function dataset({ dataset: name = "" }) {
  const about = (await get("datasets")).rows.find((row) => row.dataset.toLowerCase() === name.toLowerCase());
  if (!about) throw new Error(`This release has no data set named “${name}”.`);
  const wanted = { dataset: about.dataset };
  const types = await get("cell-types", wanted).catch((error) => {
    if (error.status !== 422) throw error;
  });
  return [
    heading("Data set", about.dataset),
    facts({
      "Species": about.species, "Tissue": about.tissue, "Assay": about.assay, "Age": about.age,
      "Disease": about.disease, "Cells": about.n_cells, "Donors": about.n_donors, "Genes": about.n_genes,
    }),
    h("div.actions", {},
      h("a.button", { href: to("tregs", wanted) }, "Its TREGs"),
      types && h("a.button", { href: to("deconvolve", wanted) }, "Deconvolve with it"),
      h("a.button", { href: to("release", wanted) }, "Cite it")),
    types ? [cellTypes(types.rows), markers(wanted, about.species)]
      : h("p.note", {}, "This data set holds only TREGs, so it has no markers or signature."),
  ];
}

function cellTypes(rows) {
  const largest = Math.max(...rows.map((row) => row.mean_total));
  return section("Cell types", null, table("Cell types", rows, [
    ["cell_type", "Cell type"], ["n_cells", "Cells"], ["n_donors", "Donors"], ["n_markers", "Stored markers"],
    ["mean_total", "RNA content", {
      hint: "Mean total counts of a cell", cell: (total) => meter(shown(total), total / largest),
    }],
  ]));
}

function markers(wanted, species) {
  return section("Markers", "A marker's mean ratio is its mean in the type over that in the next highest type.",
    figure("marker-figure", wanted, "Each type's best markers, in every type and donor."),
    later(get("markers", wanted).then((answer) => [
      notes(answer),
      table("Markers", answer.rows, [
        ["cell_type", "Cell type"], ["rank", "Rank"], geneColumn(species), ["mean_ratio", "Mean ratio"],
        ["second_type", "Next highest type"], ["detected", "Cells with it", { cell: percent }],
      ], { key: "sort", actions: download("markers", wanted, answer) }),
    ])));
}
