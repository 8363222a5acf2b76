"""The Markdown tables and the plot."""

import platform
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure

COLOURS = {"drawbridge": "#1d4ed8", "stanli": "#d97706", "numpyro": "#059669", "nutpie": "#9333ea", "jags": "#64748b"}
MARKERS = dict(zip(COLOURS, "os^Dv", strict=True))


def figure(value: float) -> str:
    """To three significant digits."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:g}"


def ratio(numerator: float, denominator: float) -> str:
    return f"{figure(numerator / denominator)}x" if numerator and denominator else "none"


def section(title: str, note: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in [header, ["---", *["---:"] * (len(header) - 1)], *rows]]
    return "\n".join([f"## {title}", "", note, "", *lines, ""])


def machine(cores: int) -> str:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    name = processor[1] if processor else platform.machine()
    return f"Measured on {name}, {cores} cores, Python {platform.python_version()}.\n"


def plot(rates: Mapping[str, Mapping[str, float]], path: Path) -> None:
    """`rates` has each workload's ESS per second, by engine."""
    canvas = Figure(figsize=(8, 1.3 + 0.3 * len(rates)), layout="constrained")
    axes = canvas.subplots()
    for engine, colour in COLOURS.items():
        if points := [
            (by_engine[engine], row) for row, by_engine in enumerate(rates.values()) if by_engine.get(engine)
        ]:
            axes.scatter(*zip(*points, strict=True), label=engine, color=colour, marker=MARKERS[engine], zorder=2)
    axes.set_yticks(range(len(rates)), list(rates))
    axes.set(xscale="log", xlabel="Minimum bulk ESS per second, one core", ylim=(len(rates) - 0.5, -0.5))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.grid(color="#e2e8f0")
    axes.spines[["top", "right"]].set_visible(False)
    canvas.legend(loc="outside upper center", ncols=len(COLOURS), frameon=False)
    canvas.savefig(path, dpi=130)
