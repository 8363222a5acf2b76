"""One fit of a regime, and the verdict on many."""

import zlib
from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy import stats

import drawbridge
from drawbridge.samplers.errors import InvalidJob, SamplingFailed

LEAST_COVERAGE = 0.9
MOST_FALSE_FLAGS = 0.1
FALSE_ALARM = 0.01
"""A regime fails if its count would be this unlikely at those limits."""
FEWEST_FITS = 10
"""With fewer that are not flagged, their coverage is not shown."""
DOUBTS = {
    "small_variant",
    "several_changes",
    "poor_fit",
    "intervals_too_narrow",
    "prior_conflict",
    "prior_decides",
    "separation",
    "perfect_fit",
    "collinear_columns",
}
"""The warnings that say that an estimate may be wrong."""


@dataclass(frozen=True)
class Outcome:
    flags: tuple[str, ...]
    covered: dict[str, bool]
    is_widened: bool = False


def replicate(regime, seed, number):
    rng = np.random.default_rng([seed, zlib.crc32(f"{regime.family} {regime.name}".encode()), number])
    case = regime.simulate(rng)
    try:
        result = drawbridge.sample(case.job | {"seed": int(rng.integers(2**53))}).result
    except (InvalidJob, SamplingFailed) as error:
        return Outcome((type(error).__name__,), {})
    flags = sorted(DOUBTS & {each.code for each in result.warnings}) if result.converged else ["not_converged"]
    if flags:
        return Outcome(tuple(flags), {})
    rows = {row.name: row for row in result.summary}
    covered = {name: rows[name].q2_5 <= truth <= rows[name].q97_5 for name, truth in case.truths.items()}
    return Outcome((), covered, any(each.code == "intervals_widened" for each in result.warnings))


def judge(regime, outcomes):
    """Whether the regime passes, and its row of the table. Coverage is that of the quantity that is covered least."""
    trusted = [each.covered for each in outcomes if not each.flags]
    flagged = len(outcomes) - len(trusted)
    passed = not regime.is_sound or stats.binom.sf(flagged - 1, len(outcomes), MOST_FALSE_FLAGS) > FALSE_ALARM
    coverage = ""
    if trusted:
        hits, name = min((sum(each[name] for each in trusted), name) for name in trusted[0])
        passed &= stats.binom.cdf(hits, len(trusted), LEAST_COVERAGE) > FALSE_ALARM
        coverage = f"{hits / len(trusted):.0%} `{name}`" if len(trusted) >= FEWEST_FITS else ""
    widened = sum(each.is_widened for each in outcomes) / len(outcomes)
    flags = Counter(flag for each in outcomes for flag in each.flags)
    reasons = "".join(f" `{flag}`" for flag, _ in flags.most_common(2))
    cells = [f"`{regime.family}`", regime.name, "yes" if regime.is_sound else "no"]
    return passed, [*cells, f"{flagged / len(outcomes):.0%}{reasons}", f"{widened:.0%}", coverage]
