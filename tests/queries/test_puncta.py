import numpy as np
import pandas as pd
import pytest
from scipy import stats

from support.cells import build, simulated_cells

MEANS = {"Excit": 9.0, "Inhib": 6.0, "Oligo": 2.0, "Other": 3.0, "Multi": 8.0}
MARKERS = ["--marker", "Excit=SLC17A7", "--marker", "Inhib=GAD1", "--marker", "Oligo=MBP"]


def simulated_export(path, n=6_000):
    rng = np.random.default_rng(0)
    classes, size = rng.choice(list(MEANS), n), rng.gamma(20, 1 / 20, n)
    nuclei = pd.DataFrame(
        {
            "Analysis Region": rng.choice(["AKT3_Rep#1", "AKT3_Rep#2"], n, p=[0.8, 0.2]),
            "XMax": rng.integers(100, size=n),
            "YMax": rng.integers(100, size=n),
            "AKT3 (Opal 570) Copies": rng.poisson(pd.Series(classes).map(MEANS) * size),
            "SLC17A7 (Opal 690) Copies": np.isin(classes, ["Excit", "Multi"]) * 4,
            "GAD1 (Opal 620) Copies": (classes == "Inhib") * 1,
            "GAD12 (Opal 480) Copies": 5,
            "MBP (Opal 520) Positive": np.isin(classes, ["Oligo", "Multi"]) * 1,
            "MBP (Opal 520) Positive Nucleus": 1,
            "Nucleus Area (μm²) ": 40 * size,
        }
    )
    nuclei.to_csv(path, index=False, encoding="utf-8-sig", quoting=1)
    nuclei.columns = ["section", "x", "y", "puncta", *nuclei.columns[4:-1], "area"]
    return nuclei.assign(cell_type=classes)


def least_squares(values, classes, order):
    """The linear term of a fit on orthonormal polynomials, with its interval, and standardised."""
    kept = classes.isin(order)
    basis = np.linalg.qr(np.vander(np.arange(len(order)), increasing=True))[0]
    design = (basis * np.sign(basis[-1]))[classes[kept].map(order.index).to_numpy(int)]
    fitted, (squares,), *_ = np.linalg.lstsq(design, values[kept])
    df = kept.sum() - len(order)
    margin = stats.t.ppf(0.975, df) * np.sqrt(squares / df * np.linalg.inv(design.T @ design)[1, 1])
    beta = fitted[1] + np.array([0, -margin, margin])
    return [*beta, *beta / values[kept].std()]


def test_the_planted_trend_is_recovered(run, tmp_path):
    nuclei = simulated_export(export := tmp_path / "slide.csv")
    with export.open("a") as stream:
        stream.write("Total" + ",9999" * 9)
    (bad := tmp_path / "bad.csv").write_text(
        "Sample,problem,X_min,X_max,Y_min,Y_max\nAKT3_Rep#1,fold,10,40,20,60\n"
    )
    is_bad = nuclei.x.between(10, 40) & nuclei.y.between(20, 60) & (nuclei.section == "AKT3_Rep#1")
    nuclei = nuclei[~is_bad]
    outputs = ["--rna-content", tmp_path / "content.csv", "--figure", tmp_path / "puncta.png"]

    result = run("puncta", export, "--gene", "AKT3", *MARKERS, "--exclude", bad, *outputs)

    rows = result.table.set_index("cell_type")
    whole = rows.loc["all"]
    assert whole.beta_lower < (MEANS["Oligo"] - MEANS["Excit"]) / np.sqrt(2) < whole.beta_upper
    wanted = least_squares(nuclei.puncta, nuclei.cell_type, ["Excit", "Inhib", "Oligo"])
    assert whole["beta":].tolist() == pytest.approx(wanted, rel=1e-10)
    assert rows.n_cells.drop("all").to_dict() == nuclei.cell_type.value_counts().to_dict()
    shares = (nuclei.puncta > 0).groupby(nuclei.section).mean()
    assert whole.share_expressing == pytest.approx(shares.mean())
    oligo = nuclei[nuclei.cell_type == "Oligo"]
    fit = stats.linregress(oligo.area, oligo.puncta)
    found = rows.loc["Oligo", "area_slope":"area_p"].tolist()
    assert found == pytest.approx([fit.slope, fit.stderr, 5 * fit.pvalue], rel=1e-8, abs=0)
    content = pd.read_csv(tmp_path / "content.csv", index_col="cell_type").rna_content
    assert (len(content), content["Oligo"]) == (3, pytest.approx(oligo.puncta.mean()))
    assert (tmp_path / "puncta.png").read_bytes().startswith(b"\x89PNG")


def test_the_sequencing_trend_stands_beside_it(run, tmp_path):
    cells = simulated_cells()
    cells.obs["cell_type"] = cells.obs.cell_type.map({"a": "oligo", "b": "excit", "c": "astro"})
    build(cells, only="ranks")
    simulated_export(tmp_path / "slide.csv", 100)
    command = ["puncta", tmp_path / "slide.csv", "--gene", "akt3", "--dataset", "cells"]
    whole = run(*command, *MARKERS[:2], *MARKERS[4:]).table.iloc[-1]
    wanted = least_squares(cells.to_df().sum(axis=1), cells.obs.cell_type, ["excit", "oligo"])
    assert (whole.source, whole["beta":].tolist()) == ("sequencing", pytest.approx(wanted))
    assert "no cell type 'Inhib'" in run(*command, *MARKERS, status=2).err


def test_the_real_export_needs_its_channels_named(data, run):
    export = data / "cells/halo/habenula_fish_if_excerpt.csv"
    command = ["puncta", export, "--gene", "G", "--marker", "a=A", "--marker", "b=B"]
    assert "--channel" in run(*command, status=2).err
    channels = ["G=Opal 570", "A=25xSil Opal 520 Copies", "B=690"]
    rows = run(*command, *(f"--channel={c}" for c in channels)).table.set_index("cell_type")
    assert rows.n_cells.to_dict() == {"a": 1, "b": 2, "Multi": 1, "Other": 5, "all": 9}
    assert rows.mean_puncta["all"] == pytest.approx(11 / 9)


def test_an_export_without_puncta_is_refused(data, run):
    export = data / "cells/halo/spiat_tiny_halo.csv.gz"
    assert "no puncta columns" in run("puncta", export, "--gene", "G", *MARKERS, status=2).err


def test_rectangles_must_say_which_of_two_like_named_sections(run, tmp_path):
    for name in ("one.csv", "two.csv"):
        nuclei = simulated_export(tmp_path / name, 100)
    command = ["puncta", *tmp_path.glob("*.csv"), "--gene", "AKT3", *MARKERS, "--exclude"]
    header, bad = "Sample\tX_min\tX_max\tY_min\tY_max\n", tmp_path / "bad.tsv"
    bad.write_text(f"{header}AKT3_Rep#1\t0\t99\t0\t99\n")
    assert "several sections" in run(*command, bad, status=2).err
    bad.write_text(f"{header}two/AKT3_Rep#1\t0\t99\t0\t99\n")
    n_excluded = (nuclei.section == "AKT3_Rep#1").sum()
    assert run(*command, bad).table.n_cells.iloc[-1] == 200 - n_excluded


def test_a_tidy_export_reads_as_one_with_a_total_in_the_middle(run, tmp_path):
    simulated_export(tidy := tmp_path / "tidy.csv", n=400)
    lines = tidy.read_text().splitlines(keepends=True)
    lines.insert(200, "Total" + ",9999" * 9 + "\n")
    (untidy := tmp_path / "untidy.csv").write_text("".join(lines))
    first, second = (run("puncta", path, "--gene", "AKT3", *MARKERS).out for path in (tidy, untidy))
    assert first == second
