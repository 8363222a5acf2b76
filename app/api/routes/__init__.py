"""One module for each resource."""

from drawbridge.app.api.routes import (
    comparison,
    events,
    families,
    groups,
    jobs,
    names,
    plots,
    predictions,
    samples,
    summary,
    tables,
    validation,
)

GUARDED = tuple(
    each.router
    for each in (
        jobs,
        predictions,
        comparison,
        summary,
        groups,
        samples,
        plots,
        events,
        validation,
        tables,
        names,
        families,
    )
)
"""The routes that need a key."""
