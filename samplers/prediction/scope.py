"""The names that a prediction can report or derive from, as graphs over the fit's parameters."""

from dataclasses import dataclass, field

from drawbridge.samplers.errors import InvalidJob
from drawbridge.samplers.families.script import PreparedTable
from drawbridge.samplers.families.template import ReadyMade
from drawbridge.samplers.language.checker import Checker
from drawbridge.samplers.language.data import Table
from drawbridge.samplers.language.model import Model, Program
from drawbridge.samplers.language.source import Fault, Source
from drawbridge.samplers.language.syntax import Name
from drawbridge.samplers.language.values import Labels, Value
from drawbridge.samplers.result import Notice


@dataclass
class Scope:
    table: Table
    values: dict[str, Value]
    statements: list[str] = field(default_factory=list)
    reported: list[str] = field(default_factory=list)
    """By default."""
    simulated: list[str] = field(default_factory=list)
    failures: dict[str, InvalidJob] = field(default_factory=dict)
    """Why a name has no value on the new data. It is an error only if the name is wanted."""
    read: set[str] = field(default_factory=set)
    """The columns that have a use."""
    row_labels: dict[str, Labels] = field(default_factory=dict)
    """For the first axis of some of `reported`."""
    notices: list[Notice] = field(default_factory=list)

    def define(self, sources: list[Source], redefining: bool = False) -> list[str]:
        """Evaluate `name = expression` statements, and return their names. Raises `InvalidJob`."""
        checker = Checker(Program(sources, self.table))
        for statement in checker.statements:
            if not redefining and (statement.name in self.values or statement.name in self.failures):
                raise statement.place.error(Fault(f"'{statement.name}' is defined already. Choose another name", 0))
            for each in statement.right.walk():
                if isinstance(each, Name) and each.name in self.failures and each.name != statement.counter:
                    raise self.failures[each.name]
        checker.namespace.values.update(
            {name: each for name, each in self.values.items() if name not in checker.defined}
        )
        checker.namespace.declared += self.values
        model = checker.run()
        self.values |= model.names
        self.statements += model.statements
        self.read |= checker.namespace.used_columns
        return list(checker.defined)


def ready_made_scope(model: Model, program: ReadyMade, new: Table | None) -> Scope:
    forecast = program.forecast(new)
    rows = forecast.rows
    scope = Scope(PreparedTable(forecast.columns.values(), rows, forecast.taken), dict(model.names))
    scope.reported = [name for name in scope.define(forecast.sources, redefining=True) if name not in forecast.hidden]
    scope.simulated, scope.notices = forecast.simulated, forecast.notices
    scope.read |= {*program.table.rows.table, *rows.columns}
    if rows.labels:
        scope.row_labels = dict.fromkeys(scope.reported, rows.labels)
        scope.notices += [notice for notice in rows.notices if notice.code == "missing_data"]
    return scope
