"""Reads CSV and its relatives in two passes: one that finds each column's spelling, and one that converts it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from drawbridge.app.tables.dialect import Dialect, find_dialect, refuse_encoding
from drawbridge.app.tables.formats import refuse
from drawbridge.app.tables.spellings import INTEGER, MISSING, NUMBERS, SPELLINGS, NoSuchDate, Spelling
from drawbridge.app.tables.table_file import Chunk, Heading, IncomingFile
from drawbridge.samplers.language.source import excerpt
from drawbridge.schemas.tables import UploadOptions

_BLOCK_BYTES, _BLOCK_BYTES_A_COLUMN = 2**21, 2**11
"""Arrow reads 32 blocks ahead, so they are small, except where that would leave each column few cells."""
_TOTAL = re.compile(r"(grand )?totals?:?", re.IGNORECASE)
_NO_TEXT = pa.scalar(None, pa.string())


@dataclass
class _Survey:
    """What one column's cells have shown so far."""

    name: str
    spellings: list[Spelling] = field(default_factory=lambda: SPELLINGS)
    is_blank: bool = True
    example: tuple[int, str] | None = None
    """The row and text of its first value that is not an integer."""

    def see(self, cells: pa.Array, rows: pa.Array) -> None:
        self.is_blank &= not pc.any(pc.not_equal(cells, "")).as_py()
        if not self.spellings or not len(values := cells.filter(present := pc.invert(pc.is_in(cells, MISSING)))):
            return
        if INTEGER.fits(values):
            self.spellings = [each for each in self.spellings if each in (INTEGER, *NUMBERS)]
            return
        fitting: list[Spelling] = []
        for each in self.spellings:
            if each is not INTEGER and (each.widens in fitting or each.fits(values)):
                fitting.append(each)
        self.spellings = fitting
        if not self.example:
            first = pc.index(INTEGER.matches(values), False).as_py()
            self.example = rows.filter(present)[first].as_py(), values[first].as_py()

    @property
    def candidates(self) -> list[Spelling]:
        """The best spelling that fits, and its rival if that fits too."""
        if self.spellings is SPELLINGS:  # It has no value.
            return []
        best = self.spellings[:1]
        if best and best[0].convention:
            return [each for each in self.spellings if (each.type, each.currency) == (best[0].type, best[0].currency)]
        return best


def read_delimited(path: Path, options: UploadOptions) -> IncomingFile:
    dialect = find_dialect(path, options)
    surveys = [_Survey(name) for name in dialect.names]
    totals, last_row, last_cell = list[int](), 0, ""
    for columns, rows in _blocks(path, dialect, options.charset):
        for survey, cells in zip(surveys, columns, strict=True):
            survey.see(cells, rows)
        is_total = pc.match_substring_regex(columns[0], f"^{_TOTAL.pattern}$", ignore_case=True)
        totals, last_row = (totals + rows.filter(is_total)[:2].to_pylist())[:2], rows[-1].as_py()
        last_cell = columns[-1][-1].as_py()
    if "\n" in last_cell and not _ends_in_quote(path, dialect):  # Arrow lets the end of the file close a quote.
        refuse(f"Row {last_row:,} opens a quote that is never closed.")
    if totals == [last_row]:
        refuse(f"Row {last_row:,} is a total, which would be read as one more observation. Delete it.")
    evident = {each.candidates[0].convention for each in surveys if len(each.candidates) == 1}
    chosen = {
        position: _choose(survey, evident, dialect, options)
        for position, survey in enumerate(surveys)
        if survey.name or not survey.is_blank
    }
    headings = [
        Heading(surveys[position].name or f"column_{position + 1}", spelling.type if spelling else "text")
        for position, spelling in chosen.items()
    ]

    def chunks() -> Iterator[Chunk]:
        for columns, rows in _blocks(path, dialect, options.charset):
            yield [_convert(surveys[at], spelling, columns[at], rows) for at, spelling in chosen.items()]

    return IncomingFile(headings, chunks())


def _ends_in_quote(path: Path, dialect: Dialect) -> bool:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 2**16))
        return file.read().rstrip(b"\0\r\n " + dialect.separator.encode()).endswith(b'"')


def _choose(survey: _Survey, evident: set[str | None], dialect: Dialect, options: UploadOptions) -> Spelling | None:
    """Of two rivals, the option decides, and failing that the file's other columns. None is text."""
    candidates = survey.candidates
    if not (candidates and candidates[0].convention):
        return candidates[0] if candidates else None
    assert survey.example
    (row, cell), is_number = survey.example, candidates[0].type == "number"
    option, given = ("decimal", options.decimal) if is_number else ("dates", options.dates)
    place = f"'{excerpt(survey.name)}' holds '{excerpt(cell)}' at row {row:,}"
    if given:
        candidates = [each for each in candidates if each.convention == given]
        if not candidates:
            refuse(f"{place}, in a column that cannot be read with {option}={given}.", f"/query/{option}")
    elif len(candidates) > 1:
        if is_number and "," not in cell and ("." not in cell or dialect.separator == ","):
            return candidates[0]  # Where commas part the cells, a point is the decimal mark.
        candidates = [each for each in candidates if each.convention in evident]
    if len(candidates) != 1:
        doubt = "its mark may be decimal or part the thousands" if is_number else "the day or the month may come first"
        choices = "decimal=point or decimal=comma" if is_number else "dates=dmy or dates=mdy"
        refuse(f"{place}, where {doubt}, and no other cell settles it. Give the option {choices}.", f"/query/{option}")
    return candidates[0]


def _convert(survey: _Survey, spelling: Spelling | None, cells: pa.Array, rows: pa.Array) -> pa.Array:
    if spelling is None:
        is_empty = survey.spellings is SPELLINGS
        return pa.nulls(len(cells), pa.string()) if is_empty else pc.if_else(pc.equal(cells, ""), _NO_TEXT, cells)
    try:
        return spelling.convert(pc.if_else(pc.is_in(cells, MISSING), _NO_TEXT, cells))
    except NoSuchDate as error:
        row = rows[pc.index(cells, error.args[0]).as_py()].as_py()
        refuse(f"'{excerpt(survey.name)}' holds '{error.args[0]}' at row {row:,}, and there is no such date or time.")


def _blocks(path: Path, dialect: Dialect, charset: str) -> Iterator[tuple[Chunk, pa.Array]]:
    """Trimmed text, without the blank rows, and each row's number as a spreadsheet would show it."""
    names, ragged = [str(position) for position in range(len(dialect.names))], list[Any]()

    def judge(row: Any) -> str:
        if not row.text.replace(dialect.separator, "").strip():
            return "skip"
        ragged.append(row)
        return "error"

    size = _BLOCK_BYTES + _BLOCK_BYTES_A_COLUMN * len(names)
    reading = csv.ReadOptions(
        use_threads=False, block_size=size, skip_rows=dialect.header_line, column_names=names, encoding=charset
    )
    parsing = csv.ParseOptions(
        delimiter=dialect.separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=judge
    )
    as_text, first = csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())), dialect.header_line + 1
    try:
        for batch in csv.open_csv(pa.OSFile(str(path)), reading, parsing, as_text):
            columns = [pc.utf8_trim_whitespace(column) for column in batch.columns]
            rows, first = pa.arange(first, first + len(batch)), first + len(batch)
            filled = reduce(pc.or_, (pc.not_equal(column, "") for column in columns))
            if filled.false_count:
                columns, rows = [column.filter(filled) for column in columns], rows.filter(filled)
            if len(rows):
                yield columns, rows
    except UnicodeError:
        refuse_encoding(charset, f"{first:,} or later")
    except pa.ArrowInvalid as error:
        if ragged:
            counts = f"has {ragged[0].actual_columns:,} cells, and the header {len(names):,}"
            advice = f"Quote any cell that holds {dialect.separator!r}, and delete notes below the data."
            refuse(f"Row {ragged[0].number:,} {counts}: '{excerpt(ragged[0].text)}'. {advice}")
        if place := re.search(r"Row #(\d+).*invalid UTF8", str(error)):
            refuse_encoding(charset, place[1])
        if not re.search("Empty CSV file|Could not skip", str(error)):  # Those mean that nothing follows the header.
            refuse(f"The file cannot be read past row {first:,}. A quote may have been left open.")
