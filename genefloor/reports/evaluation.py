"""Scoring calls against a truth set, with their ROC curves."""

from pathlib import Path

import pyarrow as pa

from genefloor.formats.call_files import CallsLike
from genefloor.formats.files import PathLike
from genefloor.queries.evaluate import Evaluation, evaluation_table, evaluations

_MOST_LABELS = 8


def evaluate(
    calls: CallsLike, *, truth: PathLike, column: str | None = None, roc: PathLike | None = None
) -> pa.Table:
    """Each library's true and false positive rates, false discovery rate and AUC.

    Args:
        calls: Files from `call` or `merge`, or their DataFrames.
        truth: A table of `gene_id` and `truth`; by library, with a `library` column or a column
            for each.
        column: The column that holds the truth, if it has another name.
        roc: Where to draw the ROC curves, as .png, .svg or .pdf.
    """
    found = evaluations(calls, truth, column)
    if roc is not None:
        _draw(found, Path(roc))
    return evaluation_table(found)


def _draw(found: list[Evaluation], path: Path) -> None:
    from genefloor.reports.figures import GREY, new_figure, plain, write_figure

    figure, (panel,) = new_figure(5.5, 5)
    panel.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1)
    lines, labels = [], []
    for evaluation in found:
        if evaluation.curve is not None:
            row = evaluation.row
            lines += panel.plot(*evaluation.curve, linewidth=1.2)
            labels.append(
                f"{plain(row['library'][:32])} by {plain(row['method'])}, AUC {row['auc']:.3f}"
            )
            panel.plot(row["fpr"], row["tpr"], "o", color=lines[-1].get_color())
    panel.set(
        xlabel="False positive rate",
        ylabel="True positive rate",
        title="Dots mark the calls as made",
    )
    if 0 < len(lines) <= _MOST_LABELS:
        panel.legend(lines, labels, loc="lower right", frameon=False, fontsize=9)
    write_figure(figure, path)
