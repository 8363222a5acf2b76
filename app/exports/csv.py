"""Draws as CSV: chain by chain, with the columns `chain`, `draw`, and one for each element."""

import csv
import io
from collections.abc import Iterator

import numpy as np
import orjson

from app.exports.selection import Selection
from samplers.arrays import Floats

_FORMULA_STARTS = tuple("=+-@\t\r")


def write_csv(selection: Selection) -> Iterator[bytes]:
    yield _header(selection)
    columns = np.array([column for _, columns in selection.variables for column in columns], dtype=np.intp)
    span = range(columns.min(), columns.max() + 1) if len(columns) else range(0)
    for chain in range(selection.draws.chains):
        for numbers, block in selection.blocks(chain, span):
            rows = np.empty((len(block), 2 + len(columns)))
            rows[:, 0] = chain
            rows[:, 1] = np.arange(numbers.start, numbers.stop, numbers.step)
            rows[:, 2:] = block[:, columns - span.start]
            yield _lines(rows)


def _header(selection: Selection) -> bytes:
    names = (name for variable, _ in selection.variables for name in variable.element_names())
    line = io.StringIO()
    # A leading apostrophe keeps a spreadsheet from running a name as a formula.
    csv.writer(line).writerow(["chain", "draw", *("'" + n if n.startswith(_FORMULA_STARTS) else n for n in names)])
    return line.getvalue().removesuffix("\r\n").encode() + b"\n"


def _lines(rows: Floats) -> bytes:
    """orjson writes the shortest digits that round-trip, many times faster than Python does."""
    text = orjson.dumps(rows, option=orjson.OPT_SERIALIZE_NUMPY)[2:-2].replace(b"],[", b"\n") + b"\n"
    text = text.replace(b".0,", b",").replace(b".0\n", b"\n")
    if non_finite := rows[~np.isfinite(rows)].tolist():
        spellings = (b"Inf" if value > 0 else b"-Inf" if value < 0 else b"NaN" for value in non_finite)
        text = text.replace(b"null", b"%b") % tuple(spellings)
    return text
