"""Measures the checks of fit: how often they flag true and wrong models, and their share of a job's processor time.

python -m tests.misfit [fits of each kind] [first seed] [kinds...]
"""

import sys
import time
from unittest.mock import patch

import numpy as np

from drawbridge import sample
from drawbridge.samplers import widening
from drawbridge.samplers.checks.fit.verdict import check_fit
from tests.misfit.models import SOUND, WRONG, generated


def measured(job):
    """The result, and the checks' share of the time."""
    spent = []

    def timed(fit):
        started = time.process_time()
        checks = check_fit(fit)
        spent.append(time.process_time() - started)
        return checks

    with patch.object(widening, "check_fit", timed):
        started = time.process_time()
        result = sample(job).result
        return result, sum(spent) / (time.process_time() - started)


def main(fits="100", first="1000", *names):
    measured(generated(SOUND[0], 0))
    print("kind, converged, flagged, by the right check, widened, median and largest share of the time")
    for kind in (each for each in (*SOUND, *WRONG) if each.__name__ in names or not names):
        flagged, named, widened, shares = 0, 0, 0, []
        for seed in range(int(first), int(first) + int(fits)):
            result, share = measured(generated(kind, seed))
            if not result.converged:
                continue
            failed = [check.name for check in result.checks if check.passed is False]
            flagged, named, shares = flagged + bool(failed), named + (WRONG.get(kind) in failed), [*shares, share]
            widened += any(each.code == "intervals_widened" for each in result.warnings)
            if result.fits_data is not (kind in SOUND):
                print(f"  seed {seed}: {result.fits_data} {failed}", file=sys.stderr)
        print(
            kind.__name__,
            len(shares),
            flagged,
            named,
            widened,
            f"{np.median(shares):.1%} {max(shares):.1%}",
            flush=True,
        )


main(*sys.argv[1:])
