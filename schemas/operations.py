"""What the probes report."""

from typing import Literal

from drawbridge.schemas.base import Document


class Health(Document):
    status: Literal["ok"]
    version: str


class Readiness(Document):
    status: Literal["ready"]
    workers: int
    """Warm worker slots, or in a cluster, live worker processes."""
