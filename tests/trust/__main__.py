"""Runs generated hard targets, and counts the wrong answers that were called converged."""

import argparse
import json
import secrets
import sys
from concurrent.futures import ProcessPoolExecutor

from tests.trust.kinds import KINDS
from tests.trust.trial import disguised, run_trial

LEAST_CONVERGED = 0.9


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**9), help="the first; by default a fresh one")
    parser.add_argument("--kind", default="", help="run only the kinds whose name contains this")
    parser.add_argument("--processes", type=int, default=2)
    parser.add_argument("--show", action="store_true", help="print the job of the first seed")
    args = parser.parse_args()
    if args.show:
        print(json.dumps(disguised(args.seed)[2]))
        return 0

    print(f"Seeds from {args.seed}", flush=True)
    seeds = range(args.seed, args.seed + args.runs * len(KINDS))
    seeds, trials = [seed for seed in seeds if args.kind in KINDS[seed % len(KINDS)].__name__][: args.runs], []
    with ProcessPoolExecutor(args.processes) as pool:
        for trial in pool.map(run_trial, seeds):
            trials.append(trial)
            if trial.fault or not trial.converged:
                verdict = f"WRONG: {trial.fault}" if trial.fault else "no answer"
                print(f"{trial.seed} {trial.kind}: {verdict} {trial.warnings} in {trial.seconds:.1f} s", flush=True)

    print(f"\n{'Kind':26}{'Runs':>6}{'Converged':>11}{'Wrong':>7}{'Seconds':>9}")
    for kind in [*sorted({trial.kind for trial in trials}), "all"]:
        own = [trial for trial in trials if kind in (trial.kind, "all")]
        converged, wrong = sum(trial.converged for trial in own), sum(bool(trial.fault) for trial in own)
        print(f"{kind:26}{len(own):6}{converged:11}{wrong:7}{sum(trial.seconds for trial in own) / len(own):9.2f}")
    return int(wrong > 0 or converged < LEAST_CONVERGED * len(trials))


if __name__ == "__main__":
    sys.exit(main())
