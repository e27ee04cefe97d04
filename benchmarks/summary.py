"""The benchmark's measurements as Markdown tables."""

import pandas as pd

_INTERFACES = {
    "cli": "CLI",
    "python": "Python",
    "http, first": "HTTP, first",
    "http": "again",
    "read": "Reading",
}


def summary(rows: pd.DataFrame) -> str:
    costs = rows.set_index(["job", "size", "through"]).sort_index()
    jobs, sizes = rows["job"].unique(), list(rows["size"].unique())
    size = "usual" if "usual" in sizes else sizes[0]

    def get(job: str, size: str, through: str, column: str = "wall_s") -> float:
        return costs[column].get((job, size, through), float("nan"))

    others = [other for other in sizes if other != size]
    own = [
        [job]
        + [_number(get(job, size, through)) for through in _INTERFACES]
        + [_number(get(job, size, "cli", column)) for column in ("cpu_s", "peak_mib")]
        + [_number(get(job, other, "cli", c)) for other in others for c in ("wall_s", "peak_mib")]
        for job in jobs
    ]
    header = ["Job", *_INTERFACES.values(), "CLI's CPU", "MiB"]
    header += [name for other in others for name in (f"CLI, {other}", "MiB")]
    beside = []
    for row in rows[rows["through"].str.startswith("peer ")].itertuples():
        ours, peer = get(row.job, row.size, "cli"), row.through.removeprefix("peer ")
        numbers = [_number(row.wall_s) or "missing", _number(row.peak_mib), _number(ours)]
        beside.append([row.job, row.size, peer, *numbers, _number(row.wall_s / ours, "x")])
    peers = _table(["Job", "Size", "Peer", "Seconds", "MiB", "genefloor", "Ratio"], beside)
    return f"Seconds at the {size} size:\n\n{_table(header, own)}\n\n{peers if beside else ''}"


def _number(value: float, unit: str = "") -> str:
    if pd.isna(value):
        return ""
    decimals = 0 if value >= 20 else 1 if value >= 2 else 2 if value >= 0.05 else 3
    return f"{value:,.{decimals}f}{unit}"


def _table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
