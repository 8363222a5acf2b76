"""One module for each resource."""

from app.api.routes import events, families, jobs, samples, validation

GUARDED = (jobs.router, samples.router, events.router, validation.router, families.router)
"""The routes that need a key."""
