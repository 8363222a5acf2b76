"""A page of a batch's groups, with the troubled ones first."""

import orjson
import sqlalchemy as sa

from drawbridge.app.jobs.batches.outcomes import GroupVerdict
from drawbridge.app.jobs.table import Row, batch_groups
from drawbridge.schemas.groups import Group, GroupOptions, GroupPage

_LEADING_ROWS = 3
_g = batch_groups.c


def group_page(connection: sa.Connection, batch_id: str, options: GroupOptions) -> GroupPage:
    """Labels are bytes and verdicts may hold NUL, so the database can neither search nor sort them."""
    query, wanted = sa.select(_g.position, _g.label, _g.verdict).where(_g.job_id == batch_id), options.search.casefold()
    if options.label is not None:
        query = query.where(_g.label == options.label.encode())
    ranked = sorted(
        (_soundness(GroupVerdict(**each.verdict)), each.position)
        for each in connection.execute(query.execution_options(yield_per=1000))
        if wanted in each.label.decode().casefold()
    )
    shown = [position for _, position in ranked[options.offset : options.offset + options.limit]]
    found = connection.execute(query.add_columns(_g.summary).where(_g.position.in_(shown)))
    most = _LEADING_ROWS if options.label is None else None
    groups = {each.position: _group(each, most) for each in found}
    return GroupPage(total=len(ranked), groups=[groups[position] for position in shown if position in groups])


def _soundness(verdict: GroupVerdict) -> tuple[bool, ...]:
    return not verdict.error, verdict.converged, verdict.fits_data is not False, not verdict.warnings


def _group(stored: Row, most_rows: int | None) -> Group:
    verdict = GroupVerdict(**stored.verdict)
    warnings = [{"code": code, "message": message} for code, message in verdict.warnings.items()]
    summary = orjson.loads(stored.summary)[:most_rows] if verdict.rows else []
    return Group.model_validate(
        vars(verdict) | {"label": stored.label.decode(), "warnings": warnings, "summary": summary}
    )
