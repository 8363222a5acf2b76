"""How text spells numbers, dates and booleans. A column's type is the first spelling that fits every one of its cells.

The patterns are read both by RE2, in Arrow, and by `re`.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from drawbridge.schemas.tables import ColumnType

_SPREADSHEET_ERRORS = ["#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"]
MISSING_WORDS = ["", "NA", "N/A", "n/a", "na", "NaN", "nan", "null", "NULL", "None", "\\N", *_SPREADSHEET_ERRORS]
MISSING = pa.array(MISSING_WORDS)
"""In a column of text only the empty cell is missing, since NA is also Namibia."""


class NoSuchDate(ValueError):
    """Its argument is the cell."""


@dataclass(frozen=True, eq=False)
class Spelling:
    type: ColumnType
    pattern: str
    convert: Callable[[pa.Array], pa.Array]
    convention: str | None = None
    """The value of the upload's option `decimal` or `dates` that it assumes."""
    currency: str | None = None
    """For numbers as accounts show them: their one symbol, which may be empty."""
    widens: Spelling | None = None
    """One that fits only cells which this fits too."""

    def matches(self, cells: pa.Array) -> pa.Array:
        return pc.match_substring_regex(cells, f"^(?:{self.pattern})$", ignore_case=True)

    def fits(self, cells: pa.Array) -> bool:
        """The first few cells rule out most spellings at no cost."""
        return all(pc.all(self.matches(part), min_count=0).as_py() for part in (cells[:8], cells))


_SIGN, _SPACERS = "[-+\u2212]?", " '\u2019\u00a0\u202f"
_CURRENCIES = "$€£¥₹"


def _number_pattern(decimal: str, thousands: str) -> str:
    """Digits with a leading zero, or too many for an integer, are a code. India groups digits in twos."""
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}{_SPACERS}]\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}"
    whole = rf"(?:0|[1-9]\d{{0,17}}|{grouped if thousands == ',' else grouped.partition('|')[0]})"
    return rf"{_SIGN}(?:(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[-+]?\d+)?|inf|infinity)"


def _as_numbers(kind: pa.DataType, decimal: str, cells: pa.Array) -> pa.Array:
    if decimal == ",":
        cells = pc.replace_substring(pc.replace_substring(cells, ".", ""), ",", ".")
    try:
        return cells.cast(kind)
    except pa.ArrowInvalid:
        bare = pc.replace_substring_regex(cells, f"^[+]|[,{_SPACERS}]", "")
        return pc.replace_substring(bare, "\u2212", "-").cast(kind)


def _as_amounts(plain: Spelling, cells: pa.Array) -> pa.Array:
    bare = pc.replace_substring_regex(cells, f"[{_CURRENCIES}){_SPACERS}]", "")
    signed = pc.replace_substring_regex(pc.replace_substring(bare, "(", "-"), "^(.*)-$", r"-\1")
    return plain.convert(signed)


def _amounts(plain: Spelling, currency: str) -> Spelling:
    """Such as $1,200.50, (3.5) and 3.5-. A column of two currencies fits none of these, and so stays text."""
    digits = plain.pattern.removeprefix(_SIGN)
    symbol = f"[{_SPACERS}]?[{currency}][{_SPACERS}]?" if currency else ""
    amount = f"(?:(?:{symbol})?{digits}|{digits}{symbol})"
    pattern = rf"{_SIGN}{amount}|\({amount}\)|{amount}-|{symbol}(?:-{digits}|\({digits}\))"
    return Spelling("number", pattern, partial(_as_amounts, plain), plain.convention, currency, plain)


_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_DAY, _MONTH = r"(?P<day>0?[1-9]|[12]\d|3[01])", r"(?P<month>0?[1-9]|1[0-2])"
_MONTH_NAME = (
    "(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)[.]?"
)
_YEAR, _ORDINAL = r"(?P<year>\d{4}|\d\d)", "(?:st|nd|rd|th|[.])?"
_TIME = r"(?:,?[T ](?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:[.]\d+)?)?) ?(?P<half>[ap]m)? ?(?P<zone>Z|UTC|[-+][\d:]+)?)?"
_ISO_DATE = r"\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])"
_DATE_PATTERNS = [
    (rf"(?P<year>\d{{4}})[-/.]{_MONTH}[-/.]{_DAY}", None),
    (rf"{_DAY}[.]{_MONTH}[.](?P<year>\d{{4}})", None),  # No country writes the month first with points.
    (r"(?P<day>0[1-9]|[12]\d|3[01])[.](?P<month>0[1-9]|1[0-2])[.](?P<year>\d\d)", None),  # 1.2.24 is a version.
    (rf"{_DAY}[-/]{_MONTH}[-/]{_YEAR}", "dmy"),
    (rf"{_MONTH}[-/]{_DAY}[-/]{_YEAR}", "mdy"),
    (rf"{_DAY}{_ORDINAL}[-/ ]?{_MONTH_NAME}[-/, ]*{_YEAR}", None),
    (rf"(?:[a-z]+day, )?{_MONTH_NAME} {_DAY}{_ORDINAL},? {_YEAR}", None),
]


def _iso(parts: dict[str, str | None]) -> str:
    year, month = int(parts["year"] or ""), parts["month"] or ""
    if year < 100:
        year += 2000 if year < 69 else 1900  # As POSIX reads two digits.
    number = int(month) if month.isdigit() else _MONTHS.index(month[:3].lower()) + 1
    day = date(year, number, int(parts["day"] or ""))
    if not (written := parts.get("hour")):
        return day.isoformat()
    hour = int(written) % 12 + 12 * (half.lower() == "pm") if (half := parts["half"]) else int(written)
    zone = (parts["zone"] or "").upper().replace("UTC", "Z")
    return datetime.combine(day, time.fromisoformat(f"{hour:02}{parts['rest']}{zone}")).isoformat()


def _as_dates(pattern: str, cells: pa.Array) -> pa.Array:
    """As ISO text, which is how the engine reads dates."""
    encoded, compiled, written = cells.dictionary_encode(), re.compile(pattern, re.IGNORECASE), []
    for cell in encoded.dictionary.to_pylist():
        match = compiled.fullmatch(cell)
        assert match
        try:
            written.append(_iso(match.groupdict()))
        except ValueError:
            raise NoSuchDate(cell) from None
    return pa.array(written, pa.string()).take(encoded.indices)


def _dates(kind: ColumnType, pattern: str, convention: str | None) -> Spelling:
    return Spelling(kind, pattern, partial(_as_dates, pattern), convention)


INTEGER = Spelling("integer", rf"{_SIGN}(?:0|[1-9]\d{{0,17}})", partial(_as_numbers, pa.int64(), "."))
NUMBERS = [
    Spelling("number", _number_pattern(".", ","), partial(_as_numbers, pa.float64(), "."), "point"),
    Spelling("number", _number_pattern(",", "."), partial(_as_numbers, pa.float64(), ","), "comma"),
]
_MARKERS = Spelling("text", r"\(\d+\)|\d+-", lambda cells: cells)
"""With nothing else beside them, (1) and 1- are more likely labels than negative amounts."""
NUMBERS += [_amounts(plain, currency) for currency in ("", *_CURRENCIES) for plain in NUMBERS]
SPELLINGS = [
    INTEGER,
    _MARKERS,
    *NUMBERS,
    Spelling("boolean", "true|false", lambda cells: pc.equal(pc.utf8_lower(cells), "true")),
    *(_dates("date", pattern, convention) for pattern, convention in _DATE_PATTERNS),
    Spelling("datetime", rf"{_ISO_DATE}T\d\d:\d\d:\d\d(?:[.]\d+)?(?:Z|[-+]\d\d:\d\d)?", lambda cells: cells),
    *(_dates("datetime", pattern + _TIME, convention) for pattern, convention in _DATE_PATTERNS),
]
_ANY_VALUE = [re.compile(each.pattern, re.IGNORECASE) for each in SPELLINGS]


def is_value(cell: str) -> bool:
    """Whether it is a number, a date or a boolean, and so unlikely to be a column's name."""
    return any(pattern.fullmatch(cell) for pattern in _ANY_VALUE)
