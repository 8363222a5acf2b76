"""Prometheus metrics. Each process counts its own work."""

from collections.abc import Iterator
from dataclasses import dataclass

from prometheus_client import REGISTRY, CollectorRegistry, Counter, Gauge, Histogram, Metric, generate_latest
from prometheus_client.registry import Collector

_SECONDS = (0.005, 0.015, 0.05, 0.15, 0.5, 1.5, 5, 15, 60, 300, 1800)

REQUESTS = Counter("drawbridge_requests", "HTTP requests answered.", ["method", "route", "status"])
REQUEST_SECONDS = Histogram("drawbridge_request_seconds", "Time to answer a request.", ["route"], buckets=_SECONDS)
JOBS = Gauge("drawbridge_jobs", "Unfinished jobs in the database.", ["status"])
WORKERS_READY = Gauge("drawbridge_workers_ready", "Warm worker slots, or in a cluster, live worker processes.")
ATTEMPTS = Counter("drawbridge_attempts", "Attempts at a job, by how they ended.", ["outcome"])
ATTEMPT_SECONDS = Histogram("drawbridge_attempt_seconds", "Run time of an attempt.", buckets=_SECONDS)
QUEUE_SECONDS = Histogram("drawbridge_queue_seconds", "Time from submission to the first attempt.", buckets=_SECONDS)
CALLBACKS = Counter("drawbridge_callbacks", "Tries at sending a callback.", ["outcome"])
UNCONVERGED = Counter("drawbridge_unconverged_jobs", "Jobs that succeeded with converged: false.")
FREE_DISK_BYTES = Gauge("drawbridge_free_disk_bytes", "Free space where draws are written.")

_BY_OWNER = CollectorRegistry()
"""Kept apart, since an ordinary key may read only its own series."""


def _counter(name: str, meaning: str, *labels: str) -> Counter:
    return Counter(f"drawbridge_owner_{name}", meaning, ["owner", *labels], registry=_BY_OWNER)


OWNER_REQUESTS = _counter("requests", "HTTP requests answered.", "status")
OWNER_ATTEMPTS = _counter("attempts", "Attempts at a job, by how they ended.", "outcome")
OWNER_RUN_SECONDS = _counter("run_seconds", "Time spent in slots.")
OWNER_EVICTIONS = _counter("evictions", "Jobs that retention deleted.")
OWNER_JOBS = Gauge("drawbridge_owner_jobs", "Unfinished jobs.", ["owner", "status"], registry=_BY_OWNER)
OWNER_STORED_BYTES = Gauge("drawbridge_owner_stored_bytes", "Size of stored jobs.", ["owner"], registry=_BY_OWNER)
OWNER_QUEUE_SECONDS = Histogram(
    "drawbridge_owner_queue_seconds", "Time to the first attempt.", ["owner"], buckets=_SECONDS, registry=_BY_OWNER
)


def owner_label(owner: str) -> str:
    """A key with no name is known by its hash, of which the start is enough."""
    return owner[:13] if owner.startswith("#") else owner


def observe_wait(owner: str, seconds: float) -> None:
    QUEUE_SECONDS.observe(seconds)
    OWNER_QUEUE_SECONDS.labels(owner_label(owner)).observe(seconds)


def observe_attempt(owner: str, outcome: str, seconds: float) -> None:
    ATTEMPTS.labels(outcome).inc()
    ATTEMPT_SECONDS.observe(seconds)
    OWNER_ATTEMPTS.labels(owner_label(owner), outcome).inc()
    OWNER_RUN_SECONDS.labels(owner_label(owner)).inc(seconds)


def render(owner: str | None) -> bytes:
    """The totals, and the series of one owner, or with None, of all."""
    return generate_latest(REGISTRY) + generate_latest(_BY_OWNER if owner is None else _OneOwner(owner_label(owner)))


@dataclass(frozen=True)
class _OneOwner(Collector):
    label: str

    def collect(self) -> Iterator[Metric]:
        for family in _BY_OWNER.collect():
            family.samples = [sample for sample in family.samples if sample.labels["owner"] == self.label]
            yield family
