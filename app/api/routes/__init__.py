"""One module for each resource."""

from drawbridge.app.api.routes import (
    comparison,
    events,
    families,
    jobs,
    plots,
    predictions,
    samples,
    summary,
    tables,
    validation,
)

GUARDED = tuple(
    each.router
    for each in (jobs, predictions, comparison, summary, samples, plots, events, validation, tables, families)
)
"""The routes that need a key."""
