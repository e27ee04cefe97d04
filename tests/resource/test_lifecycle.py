import pytest

import genefloor

from support.cells import build
from support.recipes import dataset_steps
from support.running import files_of


def test_a_diff_lists_lost_regions_and_says_why(run, demo, demo_store):
    assert run("release", "diff").table.empty
    old = genefloor.open_release()
    genefloor.build_reference("simulated", sheet=demo / "libraries.tsv", mitt=2.0, reason="strict")
    new = genefloor.open_release(release="draft")

    rows = run("release", "diff", "demo", "draft").table

    lost = set(old.regions("simulated").region_id) - set(new.regions("simulated").region_id)
    assert set(rows.subject[rows.change == "region lost"]) == lost != set()
    assert "region gained" not in set(rows.change)
    assert float(rows.after[rows.change == "mitt shift"].item()) == 2
    assert set(rows.cause) == {"parameters"}


def test_a_diff_lists_the_calls_that_flip(demo, demo_store):
    genefloor.build_calls("simulated", sheet=demo / "libraries.tsv", alpha=0.3)
    old, new = (genefloor.open_release(release=name) for name in ("demo", "draft"))
    was, now = (release.expressed("simulated", all=True) for release in (old, new))

    flips = old.diff(new).query("change == 'call flip'")

    flipped = now[was.call != now.call]
    assert set(flips.subject) == set(flipped.tissue + " / all / " + flipped.gene_id) != set()
    assert set(zip(flips.before, flips.after, strict=True)) == {("absent", "present")}


def test_a_diff_lists_rank_moves_from_new_data(tmp_path):
    dataset_steps(tmp_path, 2)
    build(tmp_path / "cells0.h5ad")
    old = genefloor.publish("a")
    build(tmp_path / "cells1.h5ad")
    new = genefloor.publish("b")

    rows = old.diff(new).set_index(["change", "subject"])

    was, now = (release.tregs(top=None).set_index("gene_id")["rank"] for release in (old, new))
    moved = {
        f"all / {g}": str(now[g]) for g in was.index.intersection(now.index) if was[g] != now[g]
    }
    assert rows.loc["rank move"].after.to_dict() == moved != {}
    assert len(rows.loc["treg lost"]) == len(was.index.difference(now.index))
    assert set(rows.cause) == {"data"}


def test_retracting_alters_no_byte_and_moves_latest(run, demo_store):
    genefloor.publish("bad")
    before = files_of(demo_store / "releases")
    run("release", "retract", "bad", "--reason", "swapped labels", "--successor", "bad", status=2)
    run("release", "retract", "bad", "--reason", "swapped labels", "--successor", "demo")

    assert files_of(demo_store / "releases") == before
    assert genefloor.open_release().name == "demo"
    assert "swapped labels. Use demo" in run("tregs", "--release", "bad").err
    genefloor.publish("good")
    assert genefloor.list_releases().retracted.notna().tolist() == [False, True, False]


def test_a_release_can_be_pinned_by_its_hash(demo_store):
    sha256 = genefloor.open_release().sha256
    genefloor.publish("later")
    assert genefloor.open_release(release=sha256[:12]).name == "demo"


def test_removing_a_species_takes_what_was_built_on_it(run, demo_store):
    run("release", "remove", "species", "Simulated")
    assert genefloor.publish("next").list().kind.tolist() == ["dataset"]
    assert "reference" in genefloor.open_release(release="demo").list().kind.tolist()


def test_clean_removes_only_old_files_that_nothing_refers_to(tmp_path, store):
    (tmp_path / "recipe.toml").write_text(
        dataset_steps(tmp_path, 4).split('[[dataset]]\nname = "d1')[0]
    )
    genefloor.build_recipe(tmp_path / "recipe.toml")
    genefloor.remove("dataset", "d0")
    build(tmp_path / "cells1.h5ad")
    genefloor.publish("a")
    forgotten = build(tmp_path / "cells2.h5ad")
    kept = build(tmp_path / "cells3.h5ad")
    (store / "tmp" / ("0" * 32)).mkdir()

    assert genefloor.clean() == []
    removed = {path.name for path in genefloor.clean(older_than=0)}

    unused = {part.file_name for part in forgotten.parts} - {part.file_name for part in kept.parts}
    assert removed == unused | {"0" * 32}
    for release in ("a", "draft"):
        genefloor.open_release(release=release).verify()
    assert genefloor.build_recipe(tmp_path / "recipe.toml", dry_run=True).status[0] == "reused"
    genefloor.clean(older_than=0, cache=True)
    assert genefloor.build_recipe(tmp_path / "recipe.toml", dry_run=True).status[0] == "to build"


def test_a_release_whose_publisher_died_before_listing_it_is_extended(demo, demo_store):
    index = (demo_store / "index.json").read_bytes()
    build(demo / "cells.h5ad", "unlisted")
    genefloor.publish("second")
    (demo_store / "index.json").write_bytes(index)
    assert "unlisted" in genefloor.publish("third").list().name.tolist()
    assert genefloor.list_releases().release.tolist() == ["demo", "second", "third"]


def test_the_draft_cannot_be_cited(demo_store):
    with pytest.raises(genefloor.InputError, match="Publish"):
        genefloor.open_release(release="draft").cite()
