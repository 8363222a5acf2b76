"""Pushes two owners' jobs through each mode under kills, outages, damage and racing deletes, and audits the outcome.

`clients` has what the owners do, `blows` what is done to the service meanwhile, and `audit` the checks at the end.
"""

import argparse
import random
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from tests.app.chaos.audit import audit
from tests.app.chaos.blows import wreak
from tests.app.chaos.clients import KEYS, Trial, flood, trickle
from tests.app.cluster import Cluster
from tests.app.harness import Service, bearer
from tests.app.receiver import Receiver

FLOODING_CLIENTS = 4
SHARE_REFUSED = 0.1
"""Of callbacks."""


def run(mode, jobs, seed, keep):
    with ExitStack() as stack:
        folder = keep / mode if keep else Path(stack.enter_context(tempfile.TemporaryDirectory()))
        cluster = stack.enter_context(Cluster()) if mode == "cluster" else None
        keys = ",".join(f"{owner}:{key}" for owner, key in KEYS.items())
        receiver = stack.enter_context(Receiver(lambda _: 503 if random.random() < SHARE_REFUSED else 204))
        settings = {"workers": 1 if cluster else 2, "api_keys": keys, **receiver.settings}
        service = stack.enter_context(Service(folder, cluster, **settings)).start()
        service.client.headers.update(bearer(KEYS["alice"]))
        if cluster:
            service.add_worker()
        trial, started = Trial(service, receiver, seed), time.monotonic()

        bobs, alices = range(jobs // 4), range(jobs // 4, jobs)
        with ThreadPoolExecutor(FLOODING_CLIENTS + 2) as threads:
            havoc = threads.submit(wreak, trial, random.Random(seed))
            clients = [threads.submit(trickle, trial, "bob", bobs)]
            clients += [
                threads.submit(flood, trial, "alice", alices[first::FLOODING_CLIENTS])
                for first in range(FLOODING_CLIENTS)
            ]
            try:
                for client in clients:
                    client.result()
            finally:
                trial.done.set()
        blows, seconds = havoc.result(), time.monotonic() - started

        faults = audit(trial)
        reruns = sum(record["attempt"] > 1 for record in service.records("Attempt started"))
        print(f"{mode}: {len(trial.finished)} jobs in {seconds:.0f} s, {reruns} reruns")
        print(f"  blows {dict(blows)}\n  seen {dict(trial.seen)}\n  faults {faults}", flush=True)
        return not any(faults.values())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1000)
    parser.add_argument("--mode", choices=["embedded", "cluster"])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="An empty folder in which to leave the logs and the data.")
    options = parser.parse_args()
    modes = [options.mode] if options.mode else ["embedded", "cluster"]
    passed = [run(mode, options.jobs, options.seed, options.keep) for mode in modes]
    sys.exit(not all(passed))
