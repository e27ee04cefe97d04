// A release's citation, licences, provenance and files.

import { changed, to } from "../address.js";
import { get } from "../api.js";
import { badges, facts, h, heading, later, notes, section, shown } from "../dom.js";
import { download, table } from "../table.js";

export async function release({ species, dataset, before }) {
  const [provenance, releases] = await Promise.all([get("release/show"), get("releases")]);
  const own = Object.fromEntries(provenance.rows
    .filter((row) => row.item === "release").map((row) => [row.field, row.value]));
  const origins = section("Provenance", "What each item was built from, and how.",
    table("Provenance", provenance.rows.filter((row) => row.item !== "release"), [
      ["item", "Item"], ["field", "Field"], ["value", "Value", { prose: true }],
    ], { actions: download("release/show", {}, provenance) }));
  if (!own.sha256) {
    return [heading("Cite and download", "The draft", "It can change, so it cannot be cited."), origins];
  }
  const citation = await get("release/cite", { species, dataset });
  const part = species ?? dataset;
  return [
    heading("Cite and download", `Release ${own.name}`, own.description ?? "A release never changes."),
    facts({
      "Published": own.created.slice(0, 10), "Follows": own.parent, "With genefloor": own.published_with,
      "Manifest SHA-256": `${own.sha256.slice(0, 12)}…`,
    }),
    section("Citation", part && [`For ${part} only. `, h("a", { href: to("release") }, "Cite the whole release")],
      h("blockquote", {}, citation.methods),
      h("details", {}, h("summary", {}, "BibTeX"), h("pre", {}, citation.bibtex))),
    section("Licences and credits", null,
      table("Licences", citation.licences.map((terms) => ({ terms })), [["terms", "Item (sources): terms", { prose: true }]])),
    section("Releases", null, history(releases.rows, own.name), before && later(changes(before))),
    section("Files", "Tables are Parquet. To copy the whole release, with its hashes checked:",
      h("pre", {}, `genefloor release pull ${new URL("v1", location.href)} --release ${own.name}`),
      later(files(own.name))),
    origins,
  ];
}

function history(rows, shownName) {
  const compare = (_, { release: before }) =>
    before !== shownName && h("a", { href: changed({ before }) }, "What changed since");
  return table("Releases", rows.toReversed(), [
    ["release", "Release", { cell: (name) => h("a", { href: to("release", { release: name }) }, name) }],
    ["created", "Published", { cell: (time) => time.slice(0, 10) }],
    ["is_latest", "Status", { cell: (isLatest, row) => (row.retracted ? badges("retracted") : isLatest && "latest") }],
    ["retracted", "Reason", { prose: true }], ["successor", "Use instead"],
    ...(rows.length > 1 ? [["sha256", "Compare", { cell: compare }]] : []),
  ]);
}

async function changes(before) {
  const answer = await get("release/diff", { before });
  return [
    notes(answer),
    table("Changes", answer.rows, answer.columns.map((name) => [name, name[0].toUpperCase() + name.slice(1), { prose: name === "cause" }])),
  ];
}

async function files(name) {
  const link = (_, { path, table: content }) =>
    h("a", { href: `v1/releases/${name}/${path}` }, content ?? path);
  return table("Files", (await get("release/files")).rows, [
    ["table", "File", { cell: link, always: true }], ["item", "Item"], ["rows", "Rows"],
    ["bytes", "Size", { cell: (bytes) => bytes && `${shown(Math.ceil(bytes / 1000))} kB` }],
    ["sha256", "SHA-256", { cell: (hash) => h("code", { title: hash }, hash.slice(0, 12)) }],
  ]);
}
