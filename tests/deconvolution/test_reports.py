import numpy as np
import pytest

from genefloor.errors import InputError

from support.mixtures import planted_bulk


def test_the_plot_and_the_heat_map_show_the_markers(release, run, tmp_path):
    rows = release.markers("cells", top=2)

    panels = release.marker_plot("cells", top=2).axes
    heat = release.marker_heat_map("cells", top=2).axes[0].images[0].get_array()

    assert [panel.get_title().split()[0] for panel in panels] == list(rows.symbol)
    longest = [max(bar.get_width() for bar in panel.patches) for panel in panels]
    np.testing.assert_allclose(longest, rows.mean_target)
    assert heat.shape == (12, 6) and list(heat.argmax(axis=0) // 4) == [0, 0, 1, 1, 2, 2]
    run(
        "markers",
        "one-donor",
        "--top",
        1,
        "--plot",
        tmp_path / "a.png",
        "--heat-map",
        tmp_path / "b.pdf",
    )
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "b.pdf").read_bytes().startswith(b"%PDF")


def test_the_report_has_groups_agreement_and_only_text_from_users(release, run, tmp_path):
    planted_bulk().rename(columns={"s1": "<script>$x^$"}).assign(empty=0).to_csv(tmp_path / "b.csv")
    sheet = "Sample,Diagnosis,age\ns4,<b>case,1\ns2,<b>case,2\ns3,control,3\nempty,control,4\n"
    (tmp_path / "sheet.csv").write_text(sheet)
    options = ["--report", tmp_path / "r.html", "--sheet", tmp_path / "sheet.csv"]

    result = run("deconvolve", "cells", tmp_path / "b.csv", *options, status=3)

    html = (tmp_path / "r.html").read_text()
    assert "By Diagnosis" in html and "By age" not in html and html.count("<img") == 3
    assert "<script>" not in html and "<b>case" not in html
    mean = result.table.query("sample in ('s2', 's4') and cell_type == 'big'").cell_fraction.mean()
    assert (
        f'&lt;b&gt;case</td><td class="number">2</td><td class="number">{round(mean, 3)}<' in html
    )
    assert "<td>music</td>" in html and "skewed, biased" in html
    assert "anchored" not in result.err


def test_a_report_of_one_sample_and_one_donor_says_what_was_not_run(release):
    html = release.deconvolution_report("one-donor", planted_bulk()[["s1"]])
    assert "music was not run" in html and "The self-test holds donors out" in html


def test_a_sheet_of_other_samples_is_refused(release, tmp_path):
    (tmp_path / "sheet.csv").write_text("sample,region\nx,a\n")
    with pytest.raises(InputError, match="has none of the samples"):
        release.deconvolution_report("cells", planted_bulk(), sheet=tmp_path / "sheet.csv")
