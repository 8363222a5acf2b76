"""A finished job, for a person at a terminal: the summary, the warnings, the answer in words, and last the verdict."""

import math
from typing import Any

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from drawbridge.app.commands.terminal import plain

_ESTIMATES = {"mean": "mean", "sd": "sd", "q2_5": "2.5%", "q50": "50%", "q97_5": "97.5%"}
_HEADINGS = ["", *_ESTIMATES.values(), "ess_bulk", "ess_tail", "r_hat"]
_ABSENT = "-"


def print_report(console: Console, job: dict[str, Any], most_rows: int) -> None:
    result = job["result"]
    if job["label"]:
        console.print(plain(job["label"], "bold"))
    summary = result["summary"][: most_rows or None]
    if summary:
        heading, *lines = _aligned([_HEADINGS, *map(_cells, summary)])
        console.print(Text(heading, "bold"), soft_wrap=True)
        console.out("\n".join(lines))
        if left_out := len(result["summary"]) - len(summary):
            console.print(Text(f"... and {left_out:,} more. --rows 0 prints them all.", "dim"))
        console.print()
    if loo := result.get("loo"):
        console.print(
            f"LOO: elpd {_fixed(loo['elpd'], 1)} (se {_fixed(loo['se'], 1)}), p_loo {_fixed(loo['p_loo'], 1)}"
        )
    if (evidence := result.get("log_evidence")) is not None:
        console.print(f"Log evidence: {_fixed(evidence, 2)} (error {_fixed(result['log_evidence_error'], 2)})")
    for warning in result["warnings"]:
        console.print(Text.assemble(plain(f"Warning ({warning['code']}): ", "yellow"), plain(warning["message"])))
    if answer := result.get("answer"):
        console.print(plain(answer, "bold"))
    verdict = ("Converged.", "bold green") if result["converged"] else ("Not converged: do not use this.", "bold red")
    if result.get("fits_data") is False:
        verdict = ("Converged, but the model does not fit the data.", "bold yellow")
    console.print(Text.assemble(verdict, " ", plain(_provenance(job))))


def _provenance(job: dict[str, Any]) -> str:
    result = job["result"]
    if groups := result.get("groups"):
        counts = f"{groups['converged']:,} converged and {groups['failed']:,} failed"
        return f"Of {groups['total']:,} groups, {counts}. Seed {result['seed']}, job {job['id']}."
    chains = f"{result['chains']} chain{'s' if result['chains'] > 1 else ''}"
    seconds = sum(result["seconds"].values())
    duration = f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"
    place = f", job {job['id']}" if "id" in job else ""
    return f"{chains} of {result['draws']:,} draws by {result['method']} in {duration}, seed {result['seed']}{place}."


def _cells(row: dict[str, Any]) -> list[str]:
    # The interval stands in for the standard deviation where heavy tails inflate it.
    spreads = (row["sd"], ((row["q97_5"] or 0) - (row["q2_5"] or 0)) / 2)
    spread = min((each for each in spreads if each and math.isfinite(each)), default=None)
    dates = row.get("dates")
    estimates = [dates.get(key, _ABSENT) if dates else _estimate(row[key], spread) for key in _ESTIMATES]
    diagnostics = [_fixed(row["ess_bulk"], 0), _fixed(row["ess_tail"], 0), _fixed(row["r_hat"], 3)]
    return [plain(f"{row['group']}: {row['name']}" if "group" in row else row["name"]).plain, *estimates, *diagnostics]


def _estimate(value: float | None, spread: float | None) -> str:
    """Rounded at the third digit of the spread, so that 1000000.12 +- 0.01 keeps the digits that matter."""
    if value is None or spread is None:
        return _ABSENT if value is None else f"{value:.10g}"
    decimals = 2 - math.floor(math.log10(spread))
    if -3 <= decimals <= 6 and abs(value) < 1e12:
        return _fixed(value, max(decimals, 0))
    if value == 0:
        return "0"
    return f"{value:.{min(max(decimals + math.floor(math.log10(abs(value))), 1), 16)}e}"


def _fixed(value: float | None, decimals: int) -> str:
    return _ABSENT if value is None else f"{value:z.{decimals}f}" if abs(value) < 1e12 else f"{value:.2e}"


def _aligned(rows: list[list[str]]) -> list[str]:
    """Rich's own table would cut digits off in a narrow window, and takes seconds over thousands of rows."""
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join([name + " " * (widths[0] - cell_len(name)), *map(str.rjust, figures, widths[1:], strict=True)])
        for name, *figures in rows
    ]
