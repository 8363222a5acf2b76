"""Do the families' 95% intervals hold the truth? `make coverage`.

Each regime in `regimes/` simulates data from true values that are not drawn from our priors, and is fitted with default
settings. A fit is flagged if it tells the user not to trust it. The others must cover each true value 90% of the time.
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from tests.coverage.measure import judge, replicate
from tests.coverage.regime import all_regimes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the regimes whose family or name holds one of these")
    parser.add_argument("--replicates", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--processes", type=int, default=1)
    arguments, failures = parser.parse_args(), 0
    print("| Family | Regime | Sound | Flagged | Widened | Least coverage |\n|---|---|---|---|---|---|")
    with ProcessPoolExecutor(arguments.processes) as pool:
        for regime in all_regimes():
            if any(word in f"{regime.family} {regime.name}" for word in arguments.words or [""]):
                outcomes = pool.map(partial(replicate, regime, arguments.seed), range(arguments.replicates))
                passed, cells = judge(regime, list(outcomes))
                failures += not passed
                print(f"| {' | '.join(cells)} |{'' if passed else ' FAIL'}", flush=True)
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())
