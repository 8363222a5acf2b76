"""Finds a text table's separator and header, from the start of the file."""

import codecs
import csv
import io
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, NoReturn

from drawbridge.app.tables.formats import refuse
from drawbridge.app.tables.spellings import MISSING_WORDS, is_value
from drawbridge.samplers.language.source import excerpt
from drawbridge.schemas.tables import SEPARATORS, UploadOptions

_SAMPLE_BYTES = 2**20
"""Enough for a header of 10,000 columns, and some rows of them."""
_SAMPLE_ROWS = 200
_TITLE_CELLS = 2
"""A line above the header is a title, or a label and its value. With more cells it may be data, and is not dropped."""


class _Line(NamedTuple):
    last: int
    """Its number from 1, or if it has quoted line breaks, that of its last line."""
    cells: list[str]

    @property
    def filled(self) -> set[int]:
        return {position for position, cell in enumerate(self.cells) if cell}


@dataclass(frozen=True)
class Dialect:
    separator: str
    header_line: int
    names: list[str]
    """Empty for a column with no name."""


def find_dialect(path: Path, options: UploadOptions) -> Dialect:
    text = _sample(path, options.charset)
    separators = [SEPARATORS[options.separator]] if options.separator else SEPARATORS.values()
    parsed = {separator: _lines(text, separator) for separator in separators}
    separator = max(parsed, key=lambda each: _regularity(parsed[each]))  # The comma comes last, and so loses a tie.
    if not (lines := parsed[separator]):
        refuse("The file is empty. It needs a row of column names, and rows of data.")
    header = _given_header(lines, options.header) if options.header else _find_header(lines)
    _refuse_units(lines[lines.index(header) + 1 :])
    return Dialect(separator, header.last, header.cells)


def _refuse_units(rows: list[_Line]) -> None:
    """A row of words under the header would make text of every column of numbers."""
    if len(rows) < 3 or any(map(is_value, rows[0].cells)):
        return
    for first, *cells in zip(*(row.cells for row in rows), strict=False):
        values = [cell for cell in cells if cell not in MISSING_WORDS]
        if first not in MISSING_WORDS and len(values) > 1 and all(map(is_value, values)):
            cause = f"Row {rows[0].last} has '{excerpt(first)}' above a column of values, and no value of its own."
            refuse(f"{cause} If it holds units or a second line of names, delete it.")


def refuse_encoding(charset: str, line: int | str) -> NoReturn:
    advice = "Save it as UTF-8, or name its encoding, as in Content-Type: text/csv; charset=windows-1252."
    refuse(f"The file is not {charset} text, at row {line}. {advice}", "/query/charset")


def _sample(path: Path, charset: str) -> str:
    with path.open("rb") as file:
        content = file.read(_SAMPLE_BYTES)
    is_whole = len(content) < _SAMPLE_BYTES
    try:
        text = codecs.getincrementaldecoder(charset)().decode(content, is_whole).removeprefix("\ufeff")
    except UnicodeError as error:
        refuse_encoding(charset, content.count(b"\n", 0, getattr(error, "start", 0)) + 1)
    if "\0" in text:
        row = text.count("\n", 0, text.index("\0")) + 1
        if row > 1:  # UTF-16 would have had one in the first.
            refuse(f"Row {row} holds a NUL character, as exports of fixed width leave. Remove those.")
        refuse_encoding(charset, row)
    return text if is_whole else text[: max(text.rfind("\n"), text.rfind("\r"))]


def _lines(text: str, separator: str) -> list[_Line]:
    """The first lines that are not blank."""
    csv.field_size_limit(_SAMPLE_BYTES)
    reader, lines = csv.reader(io.StringIO(text, newline=""), delimiter=separator), list[_Line]()
    for cells in reader:
        if (line := _Line(reader.line_num, [cell.strip() for cell in cells])).filled:
            lines.append(line)
        if len(lines) == _SAMPLE_ROWS:
            break
    return lines


def _usual_width(lines: list[_Line]) -> int:
    counts = Counter(len(line.cells) for line in lines)
    return max(counts, key=lambda width: (counts[width], width), default=0)


def _regularity(lines: list[_Line]) -> float:
    """The share of lines that a separator splits alike. One that gives no row of names is part of the values."""
    width = _usual_width(lines)
    alike = [line for line in lines if len(line.cells) == width]
    if width < 2:
        return 0 if lines and len(alike) == len(lines) else -1
    return len(alike) / len(lines) if len(lines[0].cells) > 1 or any(map(_has_words, alike)) else -1


def _has_words(line: _Line) -> bool:
    return not all(is_value(cell) for cell in line.cells if cell)


def _given_header(lines: list[_Line], number: int) -> _Line:
    if not (found := [line for line in lines if line.last == number]):
        refuse(f"Row {number} is blank, or not among the file's first {_SAMPLE_ROWS}.", "/query/header")
    return found[0]


def _find_header(lines: list[_Line]) -> _Line:
    """The first line that names every column in use. The first may lack a name, as pandas' and R's row numbers do."""
    width = _usual_width(lines)
    alike = [line for line in lines if len(line.cells) == width]
    used = {position for line in alike for position in line.filled}
    complete = [line for line in alike if line.filled >= used - {0}] or alike
    header = complete[0]
    following = complete[1] if len(complete) > 1 else header
    has_values, follower_has_values = (any(map(is_value, each.cells)) for each in (header, following))
    if len(header.filled) <= _TITLE_CELLS and has_values and not follower_has_values:
        header = following  # The first was such as "Exported,2024-03-31".
    advice = "If the column names are on another row, give its number as the option header."
    if not _has_words(header):
        refuse(f"Row {header.last} holds values where the column names should be. Add a row of names. {advice}")
    for line in lines[: lines.index(header)]:
        is_title = len(line.filled) == 1 or (len(line.filled) <= _TITLE_CELLS and not any(map(is_value, header.cells)))
        if not (is_title or line.cells[0].startswith("#")):
            cause = f"Row {line.last} does not name each of the {len(used)} columns, and is too full to be a title."
            refuse(f"{cause} Give every column a name. {advice}", "/query/header")
    return header
