"""Columns that a family knows by what they hold, such as `dose`, under that name or one from `params.columns`."""

from collections.abc import Mapping, Sequence
from typing import Literal

from drawbridge.samplers.errors import json_pointer, suggestion
from drawbridge.samplers.families.family import ColumnRole, Param
from drawbridge.samplers.families.frequency import refuse_unread_count, unread_count
from drawbridge.samplers.families.messages import find_column, listed, no_such_column, refuse
from drawbridge.samplers.families.rows import Rows
from drawbridge.samplers.language.data import Table
from drawbridge.samplers.language.source import clean, excerpt
from drawbridge.samplers.result import Notice

FREQUENCY = ColumnRole(
    "frequency", "How many times each row occurred, if the table is a tally", required=False, by_name=False
)


def columns_param(example: str) -> Param:
    description = (
        f"Your own names for the columns that the family reads, as in `{example}`. "
        "`frequency` names a column that says how many times each row occurred."
    )
    return Param("columns", "texts", description)


class Roles:
    def __init__(self, table: Table, renamed: Mapping[str, str] | None, known: Sequence[str]) -> None:
        self.table, known = table, (*known, "frequency")
        self._names = {role: role for role in known}
        for key, column in (renamed or {}).items():
            pointer, role, name = json_pointer("target", "params", "columns", key), key.strip().lower(), clean(column)
            if role not in known:
                advice = f"{suggestion(key, known)} The keys here are {', '.join(known)}."
                refuse(pointer, f"The family reads no column '{excerpt(key)}'.{advice}")
            self._names[role] = find_column(table, name.strip()) or refuse(pointer, no_such_column(table, name))
        # A column that was given one role does not also take another by its name.
        self._given = given = {key.strip().lower() for key in renamed or {}}
        taken = {self._names[role].casefold() for role in given}
        self._names = {role: name for role, name in self._names.items() if role in given or role not in taken}

    def name(self, role: str) -> str | None:
        """What the role's column is called, whether or not the table has it."""
        return self._names.get(role)

    def optional(self, *roles: str) -> str | None:
        """The column's name for the first of these roles that the table fills, those in `params.columns` first."""
        roles = tuple(sorted(roles, key=lambda role: role not in self._given))
        names = (self._names[role] for role in roles if role in self._names)
        return next(filter(None, (find_column(self.table, name) for name in names)), None)

    def required(self, *roles: str) -> str:
        advice = f'If it has another name, set params.columns to {{"{roles[0]}": "that name"}}.'
        return self.optional(*roles) or refuse(self.table.pointer, f"{no_such_column(self.table, roles[0])} {advice}")

    def rows(
        self,
        names: Sequence[str | None],
        categorical: Sequence[str | None] = (),
        counted: Literal["if_named", "yes_or_no", "any"] = "if_named",
    ) -> Rows:
        """These columns' rows, with their frequencies.

        `counted` is what the outcome holds where a row is one unit, so that a tally could be mistaken for such rows.
        Other tables have a `frequency` only if `params.columns` names it, since that word may as well be a measurement.
        """
        name = self.optional("frequency") if "frequency" in self._given else None
        rows = Rows(self.table, present(*names, name), present(*categorical))
        if counted == "yes_or_no" and not name and (name := unread_count(rows, True)):
            name = name if name == self.optional("frequency") else None
            rows = Rows(self.table, present(*names, name), present(*categorical)) if name else rows
        if name:
            rows.count_by(name)
        elif counted != "if_named":
            refuse_unread_count(rows, 'set params.columns to {"frequency": "{}"}', counted == "yes_or_no")
        return rows


def unread(rows: Rows) -> list[Notice]:
    """A warning of the columns without a role, since one may hold what a family takes for granted when it is absent."""
    names = rows.unread
    message = f"The model does not use {listed(names)}. If it should, give the column its role in params.columns."
    return [Notice("unused_data", message)] if names else []


def present(*names: str | None) -> list[str]:
    return [name for name in names if name]
