"""How a family says what it found, in the user's names and units, and the wording of figures that all families share.

A family sets `template.finding` to a function from `Estimates` to a `Finding`. It states the finding alone: reasons
for doubt are added by `checks/answer.py`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Protocol

import numpy as np

from drawbridge.samplers.arrays import Floats

INTERVAL = (0.025, 0.5, 0.975)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Estimates(Protocol):
    """The draws of a converged fit."""

    def __getitem__(self, name: str) -> Floats:
        """Any parameter or derived quantity, whatever `keep` says. Shaped (draw, ...its own shape)."""

    def labels(self, name: str) -> tuple[str, ...]:
        """Those of a vector's elements."""


@dataclass(frozen=True)
class Finding:
    text: str
    """One or two plain sentences, with the estimate and its interval."""
    about: tuple[str, ...]
    """The variables or elements that it rests on, such as `ec50` or `rate[B]`. The user is told if a default prior
    decides one of them."""


Finder = Callable[[Estimates], Finding]


def quantiles(draws: Floats) -> tuple[float, float, float]:
    """The lower end of the 95% interval, the median, and the upper end. Each is one of the draws."""
    low, median, high = np.quantile(draws, INTERVAL, method="inverted_cdf").tolist()
    return low, median, high


def number(value: float, spread: float = 0.0) -> str:
    """To three digits, or to the second digit of `spread` where that needs more."""
    if not math.isfinite(value) or value == 0:
        return "0" if value == 0 else "undefined" if math.isnan(value) else f"{'minus ' * (value < 0)}infinity"
    size = math.floor(math.log10(abs(value)))
    digits = min(max(3, size - math.floor(math.log10(spread)) + 2), 15) if 0 < spread < math.inf else 3
    rounded = f"{value:.{digits - 1}e}"
    if not -6 < size < 15:
        return rounded
    text = f"{float(rounded):,.{max(digits - 1 - size, 0)}f}"
    return text.rstrip("0").removesuffix(".") if "." in text else text


def estimate(draws: Floats, unit: str = "") -> str:
    """Such as `12.3 (95% interval 10.1 to 14.9)`. `unit` follows each figure: shares are `estimate(100 * p, "%")`."""
    low, median, high = quantiles(draws)
    low_text, median_text, high_text = (number(each, high - low) + unit for each in (low, median, high))
    return f"{median_text} (95% interval {low_text} to {high_text})"


def chance(holds: Floats) -> str:
    """The share of draws in which something holds, such as `87%`. Draws never show certainty: it ends at `over 99%`."""
    share = float(np.mean(holds))
    return "over 99%" if share > 0.99 else "under 1%" if share < 0.01 else f"{share:.0%}"


def iso_date(seconds: float) -> str:
    """Seconds since 1970 in ISO 8601: a date, with the time in UTC unless that is midnight."""
    moment = _EPOCH + timedelta(seconds=seconds)
    return moment.isoformat().removesuffix("T00:00:00+00:00").replace("+00:00", "Z")
