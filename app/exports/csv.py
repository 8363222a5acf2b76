"""Draws as CSV."""

import csv
import io
import re
from collections.abc import Iterator

import numpy as np
import orjson

from drawbridge.app.exports.selection import Selection
from drawbridge.app.exports.table import column_names, stored_columns
from drawbridge.samplers.arrays import Floats

_BEFORE_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[ "]*[=+\-@＝＋－＠])""")
"""Where a formula could begin. A spreadsheet that splits at semicolons or tabs starts cells within our quotes."""


def write_csv(selection: Selection) -> Iterator[bytes]:
    yield _header(selection)
    span, places = stored_columns(selection)
    for chain in range(selection.draws.chains):
        for numbers, block in selection.blocks(chain, span):
            rows = np.empty((len(block), 2 + len(places)))
            rows[:, 0] = chain
            rows[:, 1] = np.arange(numbers.start, numbers.stop, numbers.step)
            rows[:, 2:] = block[:, places]
            yield _lines(rows)


def as_text(cell: str) -> str:
    """Keep a spreadsheet from taking a user's text for a formula."""
    return _BEFORE_FORMULA.sub(r"\1'", cell)


def _header(selection: Selection) -> bytes:
    line = io.StringIO()
    csv.writer(line).writerow(map(as_text, column_names(selection)))
    return line.getvalue().removesuffix("\r\n").encode() + b"\n"


def _lines(rows: Floats) -> bytes:
    """orjson writes the shortest digits that round-trip, many times faster than Python does."""
    values = rows.ravel()
    text = np.frombuffer(orjson.dumps(values, option=orjson.OPT_SERIALIZE_NUMPY), np.uint8)[1:].copy()
    text[-1] = ord(",")
    ends = np.flatnonzero(text == ord(","))
    text[ends[rows.shape[1] - 1 :: rows.shape[1]]] = ord("\n")
    # Below, a zero byte marks what is to be dropped: the ".0" of a whole number, and what is left of a "null".
    whole = ends[(text[ends - 1] == ord("0")) & (text[ends - 2] == ord("."))]
    text[whole - 1] = text[whole - 2] = 0
    for spelling, where in ((b"NaN\0", np.isnan(values)), (b"Inf\0", values == np.inf), (b"-Inf", values == -np.inf)):
        text[ends[where, None] + np.arange(-4, 0)] = np.frombuffer(spelling, np.uint8)
    return text.tobytes().replace(b"\0", b"")
