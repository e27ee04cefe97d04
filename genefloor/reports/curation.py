"""The report on how a species' reference regions were chosen."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from matplotlib.figure import Figure

from genefloor.errors import NotFoundError
from genefloor.queries.library_calls import densities
from genefloor.reports.calls import draw_densities
from genefloor.reports.figures import COLOURS, new_figure
from genefloor.reports.pages import render
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.tables import species as tables

_RULES = {
    "overlap": "the top of the last component that ends below most coding genes",
    "component": "the top of a component that was chosen by hand",
    "mitt": "a value that was set by hand",
    "crossover": "where coding genes become denser than candidates",
    "mode": "four standard deviations above the first peak",
}


def curation_page(snapshot: Snapshot, species: str) -> str:
    candidates, reference = (
        snapshot.require(kind, species) for kind in ("candidates", "reference")
    )
    curation = snapshot.read(tables.CURATION, reference).to_pylist()[0]
    regions = snapshot.read(tables.REGIONS, reference)
    components, effects, stability = (
        snapshot.read(table, reference).drop_columns("species")
        for table in (tables.MIXTURE_COMPONENTS, tables.CURATION_EFFECTS, tables.CURATION_STABILITY)
    )
    steps = snapshot.read(tables.CANDIDATE_FILTERS, candidates, ["filter", "n_regions"]).to_pydict()
    left = [*(steps["n_regions"] or [len(regions)]), curation["n_reference"]]
    names = [*(steps["filter"] or ["imported"]), "kept by curation"]
    drawing = None if curation["curation"] == "imported" else curation_figure(snapshot, species)
    return render(
        "curation.html",
        title=f"Reference regions: {reference.name}",
        source=f"From {snapshot.title}.",
        curation=curation,
        rule=_RULES.get(curation["chosen_by"]),
        n_candidates=len(regions),
        n_without_reads=regions["log2_tpm"].null_count,
        densities=drawing,
        gc=_gc_figure(regions) if regions["gc"].null_count < len(regions) else None,
        components=components,
        filters=pa.table({"step": names, "left": left, "change": [None, *np.diff(left).tolist()]}),
        effects=effects,
        stability=stability,
    )


def curation_figure(snapshot: Snapshot, species: str) -> Figure:
    """The pooled densities of the candidates and the coding genes, with the threshold."""
    candidates, reference = (snapshot.require(k, species) for k in ("candidates", "reference"))
    if not len(pooled := snapshot.read(tables.POOLED_GENES, reference)):
        raise NotFoundError(f"The reference of {species} was imported, so it has no such figure.")
    biotypes = snapshot.read(tables.GENES, candidates, ["biotype"])["biotype"]
    coding = pooled.filter(pc.equal(biotypes, "protein_coding"))
    regions = snapshot.read(tables.REGIONS, reference)
    components = snapshot.read(tables.MIXTURE_COMPONENTS, reference)
    (curation,) = snapshot.read(tables.CURATION, reference).to_pylist()
    figure, (panel,) = new_figure(9.5, 4)
    groups = {"regions": regions, "coding": coding}
    curves = densities(
        {name: rows["log2_tpm"].drop_null().to_numpy() for name, rows in groups.items()}
    )
    draw_densities(panel, curves)
    grid = np.linspace(curves["log2_tpm"][0], curves["log2_tpm"][-1], 600)
    for row, colour in zip(components.to_pylist(), COLOURS[2:] * 2, strict=False):
        normal = np.exp(-((grid - row["mean"]) ** 2) / (2 * row["variance"])) / np.sqrt(
            2 * np.pi * row["variance"]
        )
        panel.plot(
            grid,
            row["weight"] * normal,
            "--",
            color=colour,
            linewidth=1.2,
            label=f"component {row['component']}",
        )
    rejected = regions.filter(pc.invert(regions["is_reference"]))["log2_tpm"].drop_null().to_numpy()
    if rejected.size:
        panel.plot(
            rejected,
            np.zeros(rejected.size),
            "|",
            color="black",
            alpha=0.4,
            markersize=12,
            label="rejected regions",
        )
    panel.axvline(
        curation["mitt_log2"], color="black", linewidth=1, label=f"MITT {curation['mitt_log2']:.2f}"
    )
    panel.set(xlabel="Pooled log2 TPM", ylabel="Density")
    panel.legend(frameon=False, fontsize=9, loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def _gc_figure(regions: pa.Table) -> Figure:
    figure, panels = new_figure(9.5, 2.8, 1, 2)
    is_kept = regions["is_reference"].to_numpy()
    for panel, name, label in zip(
        panels, ("gc", "n_fraction"), ("GC share", "N share"), strict=True
    ):
        values = regions[name].to_numpy()
        limits = (np.nanmin(values), max(np.nanmax(values), np.nanmin(values) + 0.05))
        panel.hist(
            [values[is_kept], values[~is_kept]],
            40,
            range=limits,
            stacked=True,
            label=["reference", "rejected"],
            color=[COLOURS[1], "black"],
        )
        panel.set(xlabel=label, ylabel="Regions")
    panels[1].legend(frameon=False, fontsize=9)
    return figure
