"""Prometheus metrics. Each process counts its own work."""

from prometheus_client import Counter, Gauge, Histogram

_SECONDS = (0.005, 0.015, 0.05, 0.15, 0.5, 1.5, 5, 15, 60, 300, 1800)

REQUESTS = Counter("drawbridge_requests", "HTTP requests answered.", ["method", "route", "status"])
REQUEST_SECONDS = Histogram("drawbridge_request_seconds", "Time to answer a request.", ["route"], buckets=_SECONDS)
JOBS = Gauge("drawbridge_jobs", "Unfinished jobs in the database.", ["status"])
WORKERS_READY = Gauge("drawbridge_workers_ready", "Warm worker slots, or in a cluster, live worker processes.")
ATTEMPTS = Counter("drawbridge_attempts", "Attempts at a job, by how they ended.", ["outcome"])
ATTEMPT_SECONDS = Histogram("drawbridge_attempt_seconds", "Run time of an attempt.", buckets=_SECONDS)
QUEUE_SECONDS = Histogram("drawbridge_queue_seconds", "Time from submission to the first attempt.", buckets=_SECONDS)
UNCONVERGED = Counter("drawbridge_unconverged_jobs", "Jobs that succeeded with converged: false.")
FREE_DISK_BYTES = Gauge("drawbridge_free_disk_bytes", "Free space where draws are written.")
