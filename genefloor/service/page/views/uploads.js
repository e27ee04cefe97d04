// Calling and deconvolving the user's own files.

import { remember } from "../address.js";
import { get, request, url } from "../api.js";
import { action, badges, facts, fill, h, heading, later, meter, notes, percent, save, section } from "../dom.js";
import { field, form, input, select } from "../forms.js";
import { geneColumn, table } from "../table.js";

const MAX_BYTES = 256e6;
const ROWS_FETCHED = 150_000;
const PRIVACY = "Your file is deleted as soon as it has been answered.";

export async function call(asked) {
  const { rows } = await get("species");
  const start = heading("Your data", "Which genes are on in my library?",
    "Each gene is tested against the reads on the species' reference intergenic regions. ", PRIVACY);
  if (!rows.length) return [start, h("p.note", {}, "This release has no species to call against.")];
  const methods = [
    ["pvalue", "p-value (default)"], ["counts", "counts"], ["qvalue", "q-value"], ["ratio", "ratio"],
    ["bgeecall", "as BgeeCall"], ["zfpkm", "zFPKM (no regions needed)"], ["tpm", "TPM of 1 (no regions needed)"],
  ];
  return [start, uploader("call", "library", "Call genes", calls, [
    dropZone("library", "Drop a quantification here", "kallisto, salmon, RSEM or a table of counts", true),
    field("Species", select("species", asked.species, rows.map((row) => row.species))),
    field("Method", select("method", asked.method, methods)),
    field("Alpha", input("alpha", asked.alpha ?? "0.05", { type: "number", min: 0, max: 1, step: "any" })),
  ])];
}

function calls({ rows, summary, total }, { species }, actions) {
  const present = rows.filter((row) => row.call === "present").length;
  return [
    summary.length === 1 && total === rows.length ? facts({
      "Library": summary[0].library, "Genes present": present, "Genes": total,
      "Coding genes present": percent(summary[0].coding_present), "Lowest TPM present": summary[0].matt,
    }) : table("Libraries", summary, [
      ["library", "Library"], ["status", "Status", { cell: badges }], ["matt", "Lowest TPM present"],
      ["coding_present", "Coding genes present", { cell: percent }], ["flags", "Flags", { cell: badges }],
    ]),
    actions,
    table("Calls", rows, [
      ...(summary.length > 1 ? [["library", "Library"]] : []),
      geneColumn(species), ["gene_id", "Id"], ["call", "Call", { cell: badges }], ["biotype", "Biotype"],
      ["counts", "Reads"], ["tpm", "TPM"], ["p_value", "p-value"], ["q_value", "q-value"],
    ]),
  ];
}

export async function deconvolve(asked) {
  const references = (await get("datasets")).rows.filter((row) => row.n_cell_types);
  const start = heading("Your data", "Which cells make up my samples?",
    "Fractions of cells and of RNA, estimated from a single-cell data set of the same tissue. ", PRIVACY);
  if (!references.length) return [start, h("p.note", {}, "This release has no single-cell reference.")];
  return [start, uploader("deconvolve", "bulk", "Estimate fractions", fractions, [
    dropZone("bulk", "Drop a bulk table here", "Counts or TPM: gene ids first, then a column for each sample", false),
    field("Reference", select("dataset", asked.dataset, references.map((row) =>
      [row.dataset, `${row.dataset} (${row.species} ${row.tissue})`]))),
    field("Method", select("method", asked.method, [
      ["robust", "robust (default)"], ["music", "MuSiC"], ["bisque", "Bisque"], ["dwls", "DWLS"],
      ["scdc", "SCDC"], ["nnls", "NNLS"],
    ])),
  ])];
}

function fractions({ rows }, _, actions) {
  return [actions, table("Fractions", rows, [
    ["sample", "Sample"], ["cell_type", "Cell type"],
    ["cell_fraction", "Cells", { cell: (share) => meter(percent(share), share) }],
    ["lower", "95% interval", { cell: (lower, { upper }) => lower != null && `${percent(lower)} to ${percent(upper)}` }],
    ["rna_fraction", "RNA", { cell: percent }], ["status", "Status", { cell: badges }],
  ])];
}

function dropZone(name, title, kinds, multiple) {
  const chooser = h("input", { type: "file", name, multiple, required: true });
  const zone = h("label.drop.whole", {}, h("b", {}, title), `${kinds}. Up to 256 MB; gzip is fine.`, chooser);
  zone.ondragover = (event) => {
    event.preventDefault();
    zone.classList.add("over");
  };
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    chooser.files = event.dataTransfer.files;
  };
  return zone;
}

function uploader(route, role, label, present, fields) {
  const result = h("div");
  const element = form("form.fields.panel", label, fields, ({ [role]: _, ...options }) => {
    remember(options);
    fill(result, later(answered([...element.elements[role].files], options), "Uploading and working…"));
  });

  async function answered(files, options) {
    if (files.reduce((sum, file) => sum + file.size, 0) > MAX_BYTES) {
      throw new Error("The upload is past the limit of 256 MB. Gzip it, or send less at a time.");
    }
    const body = new FormData();
    for (const file of files) body.append(role, file);
    const send = (more) => request(url(route, { ...options, ...more }), { method: "POST", body });
    const answer = await (await send({ report: true, limit: ROWS_FETCHED })).json();
    const actions = h("div.actions", {},
      // The server keeps nothing, so the files are sent again for the whole table.
      action("Download TSV", async () =>
        save(await (await send({ format: "tsv", release: answer.release })).blob(), `${route}.tsv`)),
      action("Download report", async () =>
        save(new Blob([answer.report], { type: "text/html" }), `${route}-report.html`)));
    const isCut = answer.total > answer.rows.length;
    return [
      section("Result", isCut && "The table shows the first rows only; the download has them all.",
        notes(answer), present(answer, options, actions)),
      section("Report", null, report(answer.report)),
    ];
  }
  return [element, result];
}

function report(html) {
  const frame = h("iframe", { title: "Report", sandbox: "allow-same-origin", srcdoc: html });
  frame.onload = () => {
    frame.style.height = `${frame.contentDocument.documentElement.scrollHeight + 4}px`;
  };
  return frame;
}
