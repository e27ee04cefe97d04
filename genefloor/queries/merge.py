"""One call for each gene and condition, from the calls of its libraries."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from genefloor.arrays import Floats, Integers
from genefloor.errors import InputError, examples
from genefloor.formats.call_files import CallsLike
from genefloor.formats.files import PathLike
from genefloor.formats.identifiers import positions_in
from genefloor.formats.libraries import LIBRARY_SPELLINGS, Library, find_libraries
from genefloor.formats.tables import TextTable, column_key, read_table
from genefloor.methods import calling, merging
from genefloor.methods.counts import fit_count_null
from genefloor.notes import note, progress, warn
from genefloor.parallel import ordered_map
from genefloor.queries.call_grid import CallGrid, read_grid
from genefloor.queries.targets import Targets
from genefloor.resource.snapshot import Snapshot

_ON_P_VALUES = ("bh", "mean", "median")
# The merges that suit each calling method; the first is its default.
MERGES = {
    "pvalue": _ON_P_VALUES,
    "bgeecall": _ON_P_VALUES,
    "counts": ("combined", *_ON_P_VALUES),
    "qvalue": ("fdr-inverse",),
}
_BLOCK_SCORES = 1 << 18
_RESULT_COLUMNS = {"gene_id", "transcript_id", "n_libraries", "score", "call", "method"}


def merge(
    snapshot: Snapshot | Callable[[], Snapshot],
    calls: CallsLike,
    *,
    sheet: PathLike | None = None,
    by: str | Sequence[str] = (),
    method: str | None = None,
    alpha: float = 0.05,
    weights: str | None = None,
    species: str | None = None,
) -> pa.Table:
    """Merge the calls of each condition's libraries, gene by gene.

    Args:
        snapshot: The release, or a function that opens it: only combined needs one.
        calls: Files from `call`, or its DataFrames.
        by: Columns of the sheet, or of the calls, that make a condition. Default: one of all.
        method: bh, mean, median, fdr-inverse or combined. Default: the one that suits the calls.
        weights: A column of the sheet that weighs each library in the mean or median.
        species: For combined. Default: the one with these genes.
    """
    calling.check_alpha(alpha)
    by = list(dict.fromkeys([by] if isinstance(by, str) else by))
    if taken := _RESULT_COLUMNS.intersection(map(column_key, by)):
        raise InputError(f"{examples(taken)} is a column of the result. Rename it to merge by it.")
    grid = read_grid(calls, ["p_value", "q_value"], by if sheet is None else ())
    method = merge_method(_calling_method(grid), method)
    if weights is not None and (method not in {"mean", "median"} or sheet is None):
        raise InputError("--weights names a column of --sheet, for the method mean or median.")
    table = None if sheet is None else _rows_for(grid.libraries, sheet)
    labels = [grid.labels[name] if table is None else table.text(name) for name in by]
    groups = grouped(grid.libraries, by, labels)
    weight_of = None if table is None or weights is None else _weights(table, weights)
    pooled = _pooling(snapshot, species, grid, sheet) if method == "combined" else None
    results = []
    for condition, members in progress(groups.items(), "Merging", len(groups)):
        columns = merged_columns(
            grid,
            members,
            method,
            alpha,
            None if weight_of is None else weight_of[members],
            pooled([grid.libraries[member] for member in members]) if pooled else None,
        )
        named = {
            name: pa.repeat(value, len(grid.ids)) for name, value in zip(by, condition, strict=True)
        }
        results.append(pa.table(named | columns))
    note(f"Merged {len(grid.libraries):,} libraries into {len(groups):,} by {method}.")
    return pa.concat_tables(results)


def merge_method(calling_method: str, wanted: str | None) -> str:
    if calling_method not in MERGES:
        raise InputError(
            f"Calls by {calling_method} have no p-values or q-values, so cannot be merged. "
            f"Call with one of {', '.join(MERGES)}."
        )
    suited = MERGES[calling_method]
    if (method := (wanted or suited[0]).lower().replace("_", "-")) not in suited:
        raise InputError(
            f"Calls by {calling_method} are merged by {' or '.join(suited)}, not {wanted!r}."
        )
    return method


def grouped(
    libraries: Sequence[str], by: Sequence[str], labels: Sequence[Sequence[str | None]]
) -> dict[tuple[str, ...], list[int]]:
    """The positions of each condition's libraries. Letter case does not part two conditions."""
    groups: dict[tuple[str, ...], list[int]] = defaultdict(list)
    spellings: dict[tuple[str, str], str] = {}
    for position, library in enumerate(libraries):
        cells = [column[position] or "" for column in labels]
        if not all(cells):
            raise InputError(
                f"Library {library!r} has no {by[cells.index('')]!r}. Give a --sheet that has it "
                "for every library. Calls of cells need none for cell_type or sample."
            )
        pairs = zip(by, cells, strict=True)
        key = tuple(spellings.setdefault((name, cell.casefold()), cell) for name, cell in pairs)
        groups[key].append(position)
    return dict(sorted(groups.items()))


def merged_columns(
    grid: CallGrid,
    members: list[int],
    method: str,
    alpha: float,
    weights: Floats | None = None,
    pooled_p: Floats | None = None,
) -> dict[str, pa.Array]:
    """The merged calls of some of the grid's libraries."""
    column = "q_value" if method == "fdr-inverse" else "p_value"
    if column not in grid.numbers and (grid.calls <= calling.PRESENT).any():
        raise InputError(f"The calls have no {column}. Give them as `genefloor call` wrote them.")
    calls = grid.calls[members]
    every = grid.numbers.get(column, np.broadcast_to(np.nan, grid.calls.shape))
    step = max(1, _BLOCK_SCORES // len(members))
    blocks = [
        _scored(every[members, start : start + step].T.copy(), column, method, weights)
        for start in range(0, len(grid.ids), step)
    ]
    score, n_libraries = map(np.concatenate, zip(*blocks, strict=True))
    if pooled_p is not None:
        score = merging.combined(score, pooled_p)
    is_inverse = method == "fdr-inverse"
    threshold = merging.inverse_fdr_threshold(alpha, n_libraries) if is_inverse else alpha
    codes = np.select(
        [
            score <= threshold,
            (calls <= calling.PRESENT).any(axis=0),
            (calls == calling.NOT_ASSESSABLE).any(axis=0),
        ],
        [calling.PRESENT, calling.ABSENT, calling.NOT_ASSESSABLE],
        calling.NOT_MEASURED,
    )
    return {
        grid.id_column: grid.ids,
        "n_libraries": pa.array(n_libraries),
        "score": pa.array(score, mask=np.isnan(score)),
        "call": pa.array(calling.CALLS).take(codes),
        "method": pa.repeat(method if weights is None else f"weighted-{method}", len(score)),
    }


def _scored(
    scores: Floats, column: str, method: str, weights: Floats | None
) -> tuple[Floats, Integers]:
    """Each gene's merged score, and how many libraries gave one, from genes by libraries."""
    if (is_bad := (scores < 0) | (scores > 1)).any():
        raise InputError(f"The calls have a {column} of {scores[is_bad][0]:g}. Give them unedited.")
    if method == "fdr-inverse":
        score = np.fmin.reduce(scores, axis=1)
    elif method in {"mean", "median"}:
        score = (merging.twice_mean if method == "mean" else merging.twice_median)(scores, weights)
    else:
        score = merging.simes(scores)
    return score, np.count_nonzero(~np.isnan(scores), axis=1)


def pooled_p_values(targets: Targets, level: str, libraries: Sequence[Library]) -> Floats:
    """The count null refitted on the libraries' summed counts, for each gene or transcript."""

    def read(library: Library) -> Floats:
        try:
            aligned = targets.read(library)
            features, regions = targets.features(aligned, level)[0], aligned.signal(targets.regions)
        except InputError as error:
            raise InputError(f"Library {library.name}: {error}") from None
        counts = np.append(features.counts, regions.counts[targets.is_background])
        return np.stack(
            [counts, np.append(features.exposure, regions.exposure[targets.is_background])]
        )

    counts, exposure = sum(ordered_map(read, libraries), np.zeros((2, 1)))
    n_features = len(counts) - targets.is_background.sum()
    null = fit_count_null(counts[n_features:], exposure[n_features:])
    return null.p_values(counts[:n_features], exposure[:n_features])


def _calling_method(grid: CallGrid) -> str:
    methods = dict(zip(grid.labels["method"], grid.libraries, strict=True))
    if len(methods) > 1:
        mixed = ", ".join(f"{library} by {method}" for method, library in methods.items())
        raise InputError(f"The libraries were called by different methods ({mixed}). Use one.")
    is_listed = grid.calls != calling.NOT_MEASURED
    shared = (is_listed & is_listed[0]).sum(axis=1)
    if not shared.all():
        raise InputError(
            f"Libraries {grid.libraries[0]} and {grid.libraries[shared.argmin()]} share no gene. "
            "Merge calls of one species."
        )
    if (is_short := is_listed.sum(axis=1) < is_listed.any(axis=0).sum() / 2).any():
        names = examples(np.array(grid.libraries)[is_short])
        warn(
            f"{names} list under half of the genes. Calls filtered before merging bias the result."
        )
    return str(next(iter(methods)))


def _rows_for(libraries: list[str], sheet: PathLike) -> TextTable:
    """The sheet with one row for each library, in their order."""
    table = read_table(sheet, {"library": LIBRARY_SPELLINGS})
    names = table.text("library")
    if unclear := [name for name in libraries if names.count(name) != 1]:
        raise InputError(
            f"{table.path} needs exactly one row for {examples(unclear)}; it lists "
            f"{examples(names)}. Give the sheet that the calls were made with."
        )
    if others := sorted(set(names).difference(libraries)):
        warn(f"{table.path}: there are no calls for {examples(others)}, which are left out.")
    rows = [names.index(name) for name in libraries]
    return TextTable(
        table.path, table.header, [table.rows[i] for i in rows], [table.lines[i] for i in rows]
    )


def _weights(table: TextTable, column: str) -> Floats:
    weights = table.numbers(column)
    if (is_bad := ~(np.isfinite(weights) & (weights > 0))).any():
        row = int(is_bad.argmax())
        raise InputError(
            f"{table.path}, line {table.lines[row]}: the weight is {table.text(column)[row]!r}. "
            "Give each library a number above 0."
        )
    return weights


def _pooling(
    snapshot: Snapshot | Callable[[], Snapshot],
    species: str | None,
    grid: CallGrid,
    sheet: PathLike | None,
) -> Callable[[list[str]], Floats]:
    """A function from libraries' names to the pooled p-value of each id in the grid."""
    if sheet is None:
        raise InputError(
            "combined rereads the quantifications for their regions' counts. Give the --sheet "
            "that lists them, or use --method bh."
        )
    libraries = {library.name: library for library in find_libraries(sheet=sheet)}
    release = snapshot() if callable(snapshot) else snapshot
    names = [species] if species else [item.name for item in release.of_kind("reference")]
    fitting = list(_species_with(release, names, grid))
    if len(fitting) != 1:
        raise InputError(
            f"{len(fitting)} of the references in {release.title} ({examples(names, 12)}) have the "
            "genes of these calls. Name the one that they were called with by --species and "
            "--release."
        )
    targets, positions = fitting[0]
    pool = partial(pooled_p_values, targets, grid.id_column.removesuffix("_id"))
    return lambda members: pool([libraries[name] for name in members])[positions]


def _species_with(
    snapshot: Snapshot, names: list[str], grid: CallGrid
) -> Iterator[tuple[Targets, np.ndarray]]:
    for name in names:
        known = Targets(snapshot, name, "none")
        ids = known.genes["gene_id"].combine_chunks() if grid.id_column == "gene_id" else known.ids
        if ((positions := positions_in(grid.ids, ids)) >= 0).all():
            yield snapshot.cached(Targets, name, "reference"), positions
