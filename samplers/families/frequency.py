"""Rows that each stand for several: the column that counts them, and summaries that allow for it."""

import re

import numpy as np

from drawbridge.samplers.arrays import Floats, Integers
from drawbridge.samplers.families.rows import Rows, refuse
from drawbridge.samplers.families.script import Script, Symbol

_COUNTING_WORDS = {"n", "num", "number", "count", "counts", "cnt", "freq", "frequency"}
_COUNTED_WORDS = {"users", "visitors", "customers", "people", "patients", "subjects", "units", "rows"}
_FILLER_WORDS = {"of", "total", "user", "visitor", "customer", "patient", "row"}


def frequency_column(script: Script, rows: Rows) -> Symbol | None:
    """None if each row occurred once."""
    return script.data("frequency", rows.frequencies) if (rows.frequencies != 1).any() else None


def frequency_modifier(script: Script, rows: Rows) -> str:
    """What follows a distribution's arguments where it is observed on these rows."""
    return f", frequency={column}" if (column := frequency_column(script, rows)) else ""


def mean_and_sd(values: Floats, frequencies: Floats) -> tuple[float, float]:
    """In any units. The standard deviation is 0 if the values differ by rounding alone."""
    size = float(max(values.max(), -values.min())) or 1.0
    deviations, total = values / size, frequencies.sum()
    mean = float(deviations @ frequencies / total)
    deviations -= mean
    drift = float(deviations @ frequencies / total)  # What rounding left in a long sum.
    deviations -= drift
    mean, sd = mean + drift, float(np.sqrt(np.square(deviations, out=deviations) @ frequencies / total))
    return size * mean, size * sd if sd > 1e-14 else 0.0


def unread_count(rows: Rows, is_yes_or_no: bool = False) -> str | None:
    """A column that the model does not read, and that seems to say how often each row occurred.

    The table must look like a tally, in which no combination of values comes twice. Rows of measurements never come
    twice anyway, so unless the outcome is yes or no the column must also be named like a count.
    """
    unread = [name for name in rows.table if name not in rows.columns and rows.table.is_array(name)]
    named = [name for name in unread if _is_named_like_a_count(name)]
    if not (named or (unread and is_yes_or_no)):
        return None
    read = [rows.categories(name).codes for name in rows.names]
    for name in named:
        if _holds_counts(rows, name):
            others = (_codes(rows, other) for other in unread if other != name)
            if _are_distinct([*read, *(codes for codes in others if codes.max() + 1 < rows.count)]):  # Not identifiers.
                return name
    has_few_values = is_yes_or_no and all(2 * (codes.max() + 1) <= rows.count for codes in read)
    return next((name for name in unread if has_few_values and _are_distinct(read) and _holds_counts(rows, name)), None)


def refuse_unread_count(rows: Rows, how: str, is_yes_or_no: bool = False) -> None:
    """`how` tells the user how to name the column, whose name fills its braces."""
    if name := unread_count(rows, is_yes_or_no):
        detail = (
            f"'{name}' may say how many times each row occurred, but each row would count once. "
            f"If it does, {how.replace('{}', name)}. If it does not, leave the column out."
        )
        refuse(rows.table[name].pointer(()), detail)


def _is_named_like_a_count(name: str) -> bool:
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", name)}
    return bool(words - _FILLER_WORDS) and words <= _COUNTING_WORDS | _COUNTED_WORDS | _FILLER_WORDS


def _holds_counts(rows: Rows, name: str) -> bool:
    column = rows.kept_column(name)
    if column.holds_text or column.numbers.shape != (rows.count,):
        return False
    values = np.nan_to_num(np.asarray(column.numbers.value))
    return bool(values.min() >= 0 and values.max() > 1 and (values == np.floor(values)).all())


def _codes(rows: Rows, name: str) -> Integers:
    cells = rows.kept_column(name).raw
    texts = [str(cell) for cell in cells] if len(cells) == rows.count else [""] * rows.count
    return np.unique(texts, return_inverse=True)[1]


def _are_distinct(columns: list[Integers]) -> bool:
    key = np.zeros(len(columns[0]), np.int64)
    for codes in columns:
        key = np.unique(key * (codes.max() + 1) + codes, return_inverse=True)[1]
    return int(key.max()) + 1 == len(key)
