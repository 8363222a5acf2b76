"""Cursors for lists that run newest first."""

from drawbridge.app.jobs.table import Row
from drawbridge.schemas.jobs import Paging


def start_of(options: Paging) -> tuple[int, str] | None:
    """The time and id that a page's rows come before."""
    created_at, _, last_id = (options.cursor or "").partition("-")
    return (int(created_at), last_id) if options.cursor else None


def cursor_after(found: list[Row], options: Paging) -> str | None:
    """`found` has one row more than the page, if there is another page."""
    last = options.limit - 1
    return f"{found[last].created_at}-{found[last].id}" if len(found) > options.limit else None
