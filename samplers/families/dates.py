"""Columns of ISO dates, which JSON can hold only as text."""

import re
from datetime import UTC, datetime

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.families.rows import Rows
from drawbridge.samplers.language.source import excerpt

SECONDS_A_DAY = 86_400
_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:.*)?")


def are_dates(rows: Rows, name: str) -> bool:
    return rows.holds_text(name) and all(map(_DATE.fullmatch, rows.categories(name).levels))


def seconds_since_1970(rows: Rows, name: str) -> Floats:
    """A month stands for its first day, and a time with no zone is in UTC."""
    codes, levels = rows.categories(name)
    seconds = np.empty(len(levels))
    for code, level in enumerate(levels):
        try:
            moment = datetime.fromisoformat(f"{level}-01" if len(level) == len("2024-01") else level)
        except ValueError:
            row = int((codes == code).argmax())
            found = f"at row {rows.positions[row]} it is '{excerpt(level)}'"
            rows.refuse_row(name, row, f"'{name}' must be a number or an ISO date such as 2024-03-31, but {found}.")
        seconds[code] = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return seconds[codes]
