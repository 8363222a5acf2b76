"""Which axes of a model's arrays are the rows of a table, and what depends on them.

Two axes are the same only if the model lines them up, as broadcasting or `zeros(len(x))` does. Lengths that happen to
be equal prove nothing. This reads statements and shapes alone, never values, of a model that has passed the checker.
"""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from drawbridge.samplers.arrays import Shape
from drawbridge.samplers.draws import Variable
from drawbridge.samplers.language.data import Column, Table
from drawbridge.samplers.language.ordering import Group, definitions, in_order, is_recurrence, needs
from drawbridge.samplers.language.syntax import Call, Expression, Index, Name, Statement

Axis = Hashable
Names = frozenset[str]


class Provenance(NamedTuple):
    """What is known of an expression without its value."""

    axes: tuple[Axis | None, ...] = ()
    """None stands for an axis of length one, which broadcasts against any other."""
    reads: Names = frozenset()
    """The columns that it is computed from, other than through a summary of their rows."""
    same_row: Names = frozenset()
    """Those of `reads` whose row i goes into its own row i, as against only earlier rows."""
    is_estimated: bool = False
    is_triangular: bool = False


class Tie(NamedTuple):
    """A way in which the elements along an axis depend on one another."""

    axis: Axis | None
    cause: str
    is_causal: bool = True
    """Whether elements that are added at the end leave the earlier ones as they were."""


class Flow:
    """The findings about one model. `tracing.trace` fills them in."""

    def __init__(
        self, statements: Sequence[Statement], shapes: Mapping[str, Shape], parameters: Mapping[str, Variable]
    ) -> None:
        self.statements, self.shapes, self.parameters = statements, shapes, parameters
        names = Table(None)
        for name in shapes:
            names.add(Column(name, 0, lambda position: ""))
        self.defined = definitions(statements, names)
        self.order: list[Group] = in_order(statements, self.defined, names)
        self.group_of = {statement: group for group in self.order for statement in group}
        self.needs = {statement: needs(statement, self.defined, names) for statement in statements}
        self.observed = [each for each in statements if each.kind == "~" and not self.is_definition(each)]
        self.feeding = self.ancestors(each for each in statements if each.kind != "=")
        """The statements of the density, and the definitions that they read."""
        self.traces: dict[Expression, Provenance] = {}
        self.named: dict[str, Provenance] = {}
        self.tables: set[Axis] = set()
        """The axes that are the rows of something observed."""
        self.sizes: dict[Expression, Axis] = {}
        """Numbers that stand where a size does, and that grow with an axis."""
        self.counts: dict[str, Axis] = {}
        """The names of such numbers."""
        self.summaries: dict[Expression, list[Axis | None]] = {}
        """Expressions that reduce some axes away, as `mean(x)`, `len(x)` and `x[0]` do."""
        self.ties: dict[Expression, set[Tie]] = {}
        self.label_columns: dict[Axis, Names] = {}
        """For each axis that goes by label, the columns that the labels come from."""
        self.picks: dict[Expression, Axis | None] = {}
        """Arrays of positions or labels, with the axis that each picks from."""
        self.scaled: set[str] = set()
        """Parameters that are multiplied by something estimated, as `z` is in `tau * z`."""
        self.factored: set[str] = set()
        """The columns that go into a Cholesky factor."""
        self._parents: dict[Axis, Axis] = {}

    def is_definition(self, statement: Statement) -> bool:
        return statement in self.defined.get(statement.name or "", ())

    def ancestors(self, statements: Iterable[Statement], through_priors: bool = True) -> set[Statement]:
        """These statements, and all that they read."""
        found, pending = set[Statement](), list(statements)
        while pending:
            statement = pending.pop()
            if statement not in found:
                found.add(statement)
                if through_priors or statement.kind == "=":
                    pending += [each for name in self.needs[statement] for each in self.defined[name]]
        return found

    def columns_read(self, expressions: Iterable[Expression], through_subscripts: bool = True) -> set[str]:
        """The columns whose values go into some expressions, directly or through derived quantities."""
        names, pending = set[str](), list(expressions)
        while pending:
            match expression := pending.pop():
                case Name(name=name) if name not in names:
                    names.add(name)
                    derived = [each for each in self.defined.get(name, ()) if each.kind == "="]
                    pending += [each.right for each in derived]
                    pending += [each.steps for each in derived if each.steps and each.is_ode]
                case Index() if not through_subscripts:
                    pending.append(expression.children[0])
                case _ if not (isinstance(expression, Call) and expression.function == "len"):
                    pending += expression.children
        return names & self.shapes.keys()

    def root(self, axis: Axis | None) -> Axis | None:
        """The one name for all the axes that are lined up with this one."""
        while axis in self._parents:
            axis = self._parents[axis]
        return axis

    def join(self, *axes: Axis | None) -> Axis | None:
        """Record that the axes are one and the same."""
        first, *others = dict.fromkeys(self.root(axis) for axis in axes if axis is not None) or [None]
        self._parents.update(dict.fromkeys(others, first))
        return first

    def rows_of(self, column: str) -> Axis | None:
        return self.root((column, 0)) if self.shapes[column] else None

    def axes_of(self, expression: Expression) -> list[Axis | None]:
        return [self.root(axis) for axis in self.traces[expression].axes]

    def labelled_by(self, columns: Collection[str]) -> set[Axis | None]:
        """The axes whose labels come from any of these columns."""
        return {self.root(axis) for axis, own in self.label_columns.items() if not own.isdisjoint(columns)}

    def tied_axes(self) -> set[Axis | None]:
        """Those along which the density ties elements together."""
        sides = (side for each in self.feeding if each.kind != "+=" for side in (each.left, each.right))
        return {self.root(tie.axis) for side in sides for each in side.walk() for tie in self.ties.get(each, ())}

    def column_observed(self, statement: Statement) -> str | None:
        """The column, if the statement observes its rows as they are: `y ~` or `y[1:] ~`."""
        head = statement.left.children[0] if isinstance(statement.left, Index) else statement.left
        is_plain = isinstance(head, Name) and len(statement.subscripts) <= 1 and not is_recurrence(statement)
        return statement.name if is_plain and statement.name in self.shapes else None
