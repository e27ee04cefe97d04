// Shows the view that the address names.

import { changed, current, to } from "./address.js";
import { get } from "./api.js";
import { failure, fill, h, heading } from "./dom.js";
import { finder } from "./finder.js";
import { dataset, datasets } from "./views/datasets.js";
import { gene, genes } from "./views/genes.js";
import { home, search } from "./views/home.js";
import { api } from "./views/reference.js";
import { release } from "./views/release.js";
import { expressed, species } from "./views/species.js";
import { tregs } from "./views/tregs.js";
import { call, deconvolve } from "./views/uploads.js";

const VIEWS = new Map(Object.entries({
  "": home, api, call, dataset, datasets, deconvolve, expressed, gene, genes, release, search,
  species, tregs,
}));
const [main, chooser] = ["view", "release"].map((id) => document.getElementById(id));
let [latestTurn, shownView] = [0, null];

async function show() {
  const { view, asked } = current();
  const turn = ++latestTurn;
  main.ariaBusy = "true";
  const [content, warning] = await Promise.all([contentOf(view, asked), showReleases()]);
  if (turn !== latestTurn) return;
  const { activeElement: active } = document;
  const place = view === shownView && main.contains(active) && active.closest("form[id]")?.id;
  const position = scrollY;
  fill(main, warning, content);
  main.ariaBusy = "false";
  markSection(view);
  // After a form, the reader stays where they were.
  const control = place && document.getElementById(place)?.querySelector("[type=submit]");
  if (shownView !== null) (control || main).focus({ preventScroll: true });
  scrollTo(0, control ? position : 0);
  shownView = view;
}

async function contentOf(view, asked) {
  if (!VIEWS.has(view)) return heading("Not found", "There is no such view", "Use the menu above.");
  try {
    return await VIEWS.get(view)(asked);
  } catch (error) {
    return [heading("No answer", "This view cannot be shown"), failure(error)];
  }
}

function markSection(view) {
  for (const link of document.querySelectorAll("[data-view]")) {
    const views = link.dataset.view.split(" ");
    link.href = to(views[0]);
    link.ariaCurrent = views.includes(view) ? "page" : null;
  }
}

// Returns a warning if the release is retracted.
async function showReleases() {
  const answer = await get("releases").catch(() => get("releases", { release: null })).catch(() => null);
  if (!answer) return null;
  const { rows, release: name, release_sha256: hash } = answer;
  const choices = new Map(rows.toReversed().map((row) =>
    [row.release, row.release + (row.retracted ? " (retracted)" : "")]));
  fill(chooser, [...choices.set(name, choices.get(name) ?? name)].map(([value, label]) =>
    h("option", { value, selected: value === name }, label)));
  const link = (href, text) => h("a", { href }, text);
  fill(document.getElementById("footer"),
    hash ? `genefloor data release ${name} (${hash.slice(0, 12)}) · ` : "The draft, which can change · ",
    link(to("release"), "Cite"),
    hash && [" · ", h("a", { href: changed({ release: name }), onclick: pin(name) }, "Permanent link to this view")]);
  return rows.find((row) => row.release === name)?.retracted && h("p.error", {}, answer.notes[0]);
}

const pin = (name) => (event) => { event.currentTarget.href = changed({ release: name }); };

chooser.onchange = () => location.assign(changed({ release: chooser.value }));
document.getElementById("skip").onclick = () => main.focus();
document.getElementById("finder").append(finder("search", false));
addEventListener("hashchange", show);
show();
