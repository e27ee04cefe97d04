"""Every kind of table that users edit, saved in every usual way."""

import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from genefloor import InputError
from genefloor.formats.columns import LABEL, NUMBER, TEXT, read_columns
from genefloor.formats.gene_tables import open_gene_table, read_gene_table
from genefloor.formats.tables import open_table, read_table

from support.edited_tables import table_kinds


def text(table, **options):
    return table.to_csv(index=False, **options)


def workbook(table, path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["Exported today"]}).to_excel(book, sheet_name="a", index=False)
        table.to_excel(book, sheet_name="b", index=False, startrow=2, startcol=1)


FORMS = {
    "tabs.xls": lambda t: text(t, sep="\t"),
    "european.csv": lambda t: text(t, sep=";", decimal=","),
    "windows.csv": lambda t: "\ufeff" + text(t, lineterminator="\r\n"),
    "titled.csv": lambda t: f"Study 7, by hand\n{',' * (t.shape[1] - 1)}\n" + text(t),
    "blanks.csv": lambda t: text(t).replace("\n", f"\n\n{',' * (t.shape[1] - 1)}\n", 2),
    "headers.csv": lambda t: text(t.rename(columns=lambda name: f" {name.upper()} ")),
    "row_names.txt": lambda t: t.to_csv(sep=" ", index_label=False, quoting=2),
    "book.xlsx": workbook,
    "table.parquet": lambda t, path: t.to_parquet(path, index=False),
}


def test_every_form_of_every_table_gives_the_clean_result(demo, demo_store, tmp_path):
    for kind, (table, job) in table_kinds(demo, tmp_path).items():
        table = table.reset_index(drop=True)
        (folder := tmp_path / kind).mkdir()
        (folder / "clean.csv").write_text(text(table), encoding="utf-8")
        wanted = job(folder / "clean.csv")
        assert len(wanted), kind
        for name, form in FORMS.items():
            if name.endswith(("xlsx", "parquet")):
                form(table, folder / name)
            elif table.shape[1] == 1 and name == "titled.csv":
                (folder / name).write_text("My genes\n\n" + text(table))
            else:
                (folder / name).write_bytes(form(table).encode())
            pd.testing.assert_frame_equal(job(folder / name), wanted, obj=f"{kind}, {name}")
        shutil.rmtree(folder)


@pytest.mark.parametrize(
    ("separator", "cells", "wanted"),
    [
        (";", ["1.234,5", "2.000", "7"], [1234.5, 2000, 7]),
        ("\t", ["1,234,567", "2,000", "7"], [1234567, 2000, 7]),
        (";", ["1\xa0234", "0,5", "1,234"], [1234, 0.5, 1.234]),
        ("\t", ["1.234", "12000", "NA"], [1.234, 12000, np.nan]),
        ("\t", ["1.234", "2.000"], [1.234, 2]),
        (",", ["1.234", "2"], [1.234, 2]),
        ("\t", ["1.234", "2"], "line 2: x is '1.234', in which the point could mark thousands"),
        (";", ["1.000", "2.500"], "thousands or decimals"),
        ("\t", ["7", "1,234"], "line 3.*comma could mark"),
        ("\t", ["1_000"], "not a number"),
        ("\t", ["1,2,3"], "not a number"),
    ],
)
def test_grouped_thousands_are_read_or_refused(tmp_path, separator, cells, wanted):
    (path := tmp_path / "t").write_text("".join(f"g{separator}{c}\n" for c in ["x", *cells]))
    for read in (
        lambda: read_table(path).numbers("x"),
        lambda: read_columns(open_table(path), {0: TEXT, 1: NUMBER})[1].to_numpy(),
    ):
        if isinstance(wanted, str):
            with pytest.raises(InputError, match=wanted):
                read()
        else:
            np.testing.assert_array_equal(read(), wanted)


NAMES = st.sampled_from(["nan", "NA", "001", "1e5", " a ", '"b,c"', "'=d", "e\u0301", "", "Total"])
NUMBERS = st.sampled_from(["0", "0.5", "1e3", "-2", "NA", "", " 4 ", '"5"', "nan", "12345"])


@given(st.lists(st.tuples(NAMES, NAMES, NUMBERS), min_size=1, max_size=5), st.sampled_from(",\t;"))
def test_the_fast_reader_agrees_with_the_careful_one(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "agree.txt"
    rows = [("id", "label", "x"), ("g", "h", "1"), *rows]
    path.write_text("".join(separator.join(row) + "\n" for row in rows), encoding="utf-8")
    ids, labels, values = read_columns(open_table(path), {0: TEXT, 1: LABEL, 2: NUMBER})
    table = read_table(path)
    assert ids.to_pylist() == table.text("id")
    assert labels.to_pylist() == [cell or None for cell in table.text("label")]
    np.testing.assert_array_equal(values.to_numpy(), table.numbers("x"))


@pytest.mark.parametrize(
    "content",
    [
        "gene,locus,s,t\n001,1p36,1,2\nnan,Xq1,3,4\n",
        "#1.2\n2\t2\nName\tDescription\ts\tt\n001\tA\t1\t2\nnan\tB\t3\t4\n",
        "symbol,gene_id,s,t,Total\nA,001,1,2,3\nB,nan,3,4,7\nTotal,,4,6,10\n",
        ",cases,cases\ngene,s,t\n001,1,2\nnan,3,4\n__no_feature,9,9\n",
        "s\tt\n001\t1\t2\nnan\t3\t4\n",
        "gene,s,t,\n001,1,2,\nnan,3,4,\n",
    ],
)
def test_only_samples_are_taken_from_a_gene_table(tmp_path, content):
    (tmp_path / "t").write_text(content)
    table = read_gene_table(open_gene_table(tmp_path / "t"))
    assert table.ids.to_pylist() == ["001", "nan"]
    assert {name: own.to_pylist() for name, own in table.columns.items()} == {
        "s": [1, 3],
        "t": [2, 4],
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"ACTB,12,34\nGAPDH,1,2\n", "Add a header row"),
        (b"gene,s,t\na,1,2\nb,3", "line 3: 2 values under 3"),
        (b'gene,s\na,1\n"b,2\nc,3\n', "line 3: a quote is never closed"),
        ("gene,s\né,1\n".encode("cp1252"), "save it as UTF-8"),
        ("gene\ts\na\t1\n".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_table_that_would_be_misread_is_refused(tmp_path, content, message):
    (tmp_path / "t").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_gene_table(open_gene_table(tmp_path / "t"))
