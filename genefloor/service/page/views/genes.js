// One gene's page, and a batch of names.

import { remember, to } from "../address.js";
import { get } from "../api.js";
import { badges, chips, counted, distinct, facts, fill, h, heading, later, meter, section, shown } from "../dom.js";
import { field, form, names, select } from "../forms.js";
import { datasetColumn, download, geneColumn, table } from "../table.js";

const LONGEST_SHARED_LIST = 2_000;

export async function gene({ gene: name, species }) {
  if (!name) return genes({});
  const { rows: meanings } = await get("genes", { gene: name, species });
  const [meant] = meanings;
  if (meant.status === "unknown") {
    return [
      heading("Unknown gene", name, "This release has no gene with that id or symbol. " +
        "That does not say whether it is expressed."),
      h("a", { href: to("search", { text: name }) }, "Search for similar names"),
    ];
  }
  if (meant.status === "ambiguous") {
    return [
      heading("Ambiguous name", name, `It can mean ${meanings.length} genes. Choose one.`),
      chips(meanings.map((row) =>
        [to("gene", { gene: row.gene_id, species: row.species }), row.gene_id, row.species])),
    ];
  }
  const wanted = { gene: meant.gene_id, species: meant.species };
  const answer = await get("gene", wanted);
  const [calls, tregs, markers] = ["call", "treg", "marker"].map((role) =>
    answer.rows.filter((row) => row.role === role));
  const present = calls.filter((row) => row.call === "present");
  return [
    heading("Gene", meant.symbol ?? meant.gene_id),
    facts({
      "Id": meant.gene_id,
      "Species": meant.species,
      "Biotype": meant.biotype?.replaceAll("_", " "),
      "Present in": calls.length
        ? `${distinct(present, "tissue").length} of ${counted(distinct(calls, "tissue").length, "tissue")}`
        : null,
      "Best TREG rank": tregs[0]?.rank,
    }),
    section("Where it is on", calls.length
      ? "Bulk libraries, each tested against its own intergenic background and merged by tissue."
      : "No data: this release has no calls for the gene.", callTable(calls)),
    section("As a total RNA expression gene", tregs.length ? null : "No data set ranks it.",
      table("Ranks as a TREG", tregs, [
        ["tissue", "Tissue", { cell: (tissue) => h("a", { href: to("tregs", { tissue, gene: meant.gene_id }) }, tissue) }],
        datasetColumn, ["context", "Subset"], ["rank", "Rank"], ["n_ranked", "Genes ranked"],
        ["flags", "Flags", { cell: badges }],
      ])),
    section("As a marker", markers.length ? null : "It is not among the best markers of any cell type.",
      table("Ranks as a marker", markers, [
        ["context", "Cell type"], ["tissue", "Tissue"], datasetColumn, ["rank", "Rank"],
        ["mean_ratio", "Mean ratio", { hint: "Its mean over that of the next highest type" }],
      ])),
    h("div.actions", {}, download("gene", wanted, answer)),
  ];
}

function callTable(calls) {
  const highest = Math.max(1e-9, ...calls.map((row) => Math.log1p(row.tpm ?? 0)));
  return table("Calls by tissue", calls, [
    ["tissue", "Tissue", { cell: (tissue, { species }) => h("a", { href: to("expressed", { species, tissue }) }, tissue) }],
    ["context", "Condition"],
    ["call", "Call", { cell: badges }],
    ["n_libraries", "Libraries"],
    ["tpm", "Mean TPM", {
      hint: "The bar is on a log scale",
      cell: (tpm) => meter(tpm == null ? null : shown(tpm), Math.log1p(tpm) / highest),
    }],
  ]);
}

export async function genes(asked) {
  const lists = await Promise.all([get("species"), get("datasets")]);
  const known = distinct(lists.flatMap(({ rows }) => rows), "species").sort();
  const result = h("div");
  function lookUp({ gene: text, species }) {
    const options = {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ gene: names(text) }),
    };
    fill(result, later(get("genes", { species }, options).then((answer) => {
      const count = (status) => distinct(answer.rows.filter((row) => row.status === status), "query").length;
      return [
        facts({ Found: count("found"), Ambiguous: count("ambiguous"), Unknown: count("unknown") }),
        table("Genes", answer.rows, [
          ["query", "Asked"], ["status", "Status", { cell: badges }], geneColumn(),
          ["gene_id", "Id"], ["species", "Species"], ["biotype", "Biotype"],
        ], { actions: download("genes", { species }, answer, options) }),
      ];
    })));
  }
  if (asked.gene) lookUp(asked);
  return [
    heading("Genes", "Look up genes", "Paste ids or symbols. Unknown and ambiguous ones are " +
      "reported, and each gene links to where it is on, a marker or a TREG."),
    form("form.fields.panel", "Look up", [
      field("Ids or symbols, separated by spaces, commas or lines",
        h("textarea", { name: "gene", rows: 5, required: true, value: asked.gene ?? "" }), ".whole"),
      known.length > 1 && field("Species", select("species", asked.species, [["", "any"], ...known])),
    ], (values) => {
      remember({ ...values, gene: values.gene.length > LONGEST_SHARED_LIST ? null : values.gene });
      lookUp(values);
    }),
    result,
  ];
}
