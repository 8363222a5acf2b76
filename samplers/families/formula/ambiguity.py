"""JSON has no factors and no dates, so a bare column that could be numbers or categories is refused."""

from collections.abc import Iterator

from drawbridge.samplers.families.dates import are_dates
from drawbridge.samplers.families.formula.terms import Terms
from drawbridge.samplers.families.messages import listed
from drawbridge.samplers.families.rows import Rows
from drawbridge.samplers.language.source import Fault, excerpt
from drawbridge.samplers.language.syntax import Name
from drawbridge.samplers.language.values import Labels

_POSTCODE_DIGITS = 5


def _bare_columns(terms: Terms) -> Iterator[Name]:
    yield from (each.expression for term in terms.terms for each in term if isinstance(each.expression, Name))
    yield from (each.x.expression for each in terms.smooths if isinstance(each.x.expression, Name))
    for group in terms.groups:
        yield from _bare_columns(group.effects)


def _fixed_width_codes(rows: Rows, name: str) -> Labels:
    """Digits sent as text, if some start with 0, or if they repeat and are all as long as a postcode or longer."""
    if not rows.is_quoted(name):
        return ()
    levels = rows.categories(name).levels
    if not all(map(str.isdecimal, levels)):
        return ()
    is_fixed = len(set(map(len, levels))) == 1 and len(levels[0]) >= _POSTCODE_DIGITS and 2 * len(levels) <= rows.count
    return levels if is_fixed else tuple(level for level in levels if level[0] == "0" and len(level) > 1)


def refuse_ambiguous_columns(terms: Terms, rows: Rows) -> None:
    for column in {each.name: each for each in _bare_columns(terms) if each.name in rows}.values():
        name = excerpt(column.name)
        written = name if name.replace(".", "_").isidentifier() else f"`{name}`"
        choices = f"Write factor({written}) for an effect of each, or as.numeric({written}) for a slope"
        if are_dates(rows, column.name):
            raise Fault(f"'{name}' holds dates. {choices} by the day", column.start)
        if codes := _fixed_width_codes(rows, column.name):
            raise Fault(
                f"'{name}' holds text such as {listed(codes[:3])}, which look like codes. {choices}", column.start
            )
        if codes := rows.quoted_codes(column.name):
            raise Fault(f"'{name}' holds {listed(codes)} as text, as R sends a factor. {choices}", column.start)
