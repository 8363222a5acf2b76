"""Follows axes and columns through each form of expression, to fill in a `Flow`."""

from collections.abc import Collection, Mapping, Sequence
from itertools import zip_longest

from drawbridge.samplers.arrays import Shape
from drawbridge.samplers.distributions.composite import Mixture
from drawbridge.samplers.distributions.distribution import DISTRIBUTIONS, Distribution
from drawbridge.samplers.draws import Variable
from drawbridge.samplers.language import calls, functions, ode
from drawbridge.samplers.language.flow import Axis, Flow, Provenance, Tie
from drawbridge.samplers.language.ordering import is_recurrence
from drawbridge.samplers.language.subscripts import is_new_axis
from drawbridge.samplers.language.syntax import (
    Call,
    Expression,
    Index,
    ListOf,
    Name,
    Number,
    OperatorChain,
    Slice,
    Statement,
    Unary,
    names_in,
)

Axes = tuple[Axis | None, ...]


def trace(
    statements: Sequence[Statement],
    shapes: Mapping[str, Shape],
    parameters: Mapping[str, Variable],
    one_table: Collection[str] = (),
) -> Flow:
    """`shapes` are those of the data. The columns in `one_table` are known to share their rows."""
    flow = Flow(statements, shapes, parameters)
    flow.join(*((name, 0) for name in one_table))
    for _ in range(2):  # The first pass finds the tables, and the second what is summarised over their rows.
        flow.ties.clear()
        flow.summaries.clear()
        for group in flow.order:
            for statement in group * (min(len(group), 4) if is_recurrence(group[0]) else 1):
                _Tracer(flow, statement).run()
        flow.tables = {flow.root(axis) for axis in flow.tables} - {None}
    return flow


def _merged(axes: Axes, *parts: Provenance) -> Provenance:
    return Provenance(
        axes,
        frozenset().union(*(part.reads for part in parts)),
        frozenset().union(*(part.same_row for part in parts)),
        any(part.is_estimated for part in parts),
    )


def _is_negated(expression: Expression | None) -> bool:
    return isinstance(expression, Unary) and expression.operator == "-"


class _Tracer:
    def __init__(self, flow: Flow, statement: Statement) -> None:
        self._flow, self._statement = flow, statement
        self._bound = {statement.counter: Provenance()} if is_recurrence(statement) else {}
        """The names that change from step to step: a counter, or the time and the state of a differential equation."""

    def run(self) -> None:
        flow, statement, name = self._flow, self._statement, self._statement.name or ""
        if is_recurrence(statement):
            self._recurrence(name)
        elif statement.is_ode:
            self._ode(name)
        elif statement.kind == "=":
            flow.named[name] = self.of(statement.right)
            if isinstance(statement.right, Call) and statement.right.function == "len":
                self._count(statement.left)
        elif statement.kind == "+=":
            columns = [each for each in names_in(statement.right) if each in flow.shapes]
            flow.tables.update(self.of(statement.right).axes[:1] or map(flow.rows_of, columns))
        else:
            right, event = self._distribution(statement.right)
            for axis in event:
                self._tie(statement.right, axis, "a joint distribution across rows")
            if flow.is_definition(statement):
                self._parameter(name, right)
            else:
                flow.tables.update(self._broadcast(self.of(statement.left).axes, right.axes)[:1])

    def _parameter(self, name: str, prior: Provenance) -> None:
        flow, stored = self._flow, self._flow.parameters.get(name)
        pairs = list(zip(stored.shape, stored.labels, strict=True)) if stored else []
        axes = tuple((name, at) if length > 1 or labels else None for at, (length, labels) in enumerate(pairs))
        for axis, (_, labels), written in zip(axes, pairs, self._statement.subscripts, strict=False):
            if labels:
                flow.label_columns[axis] = self.of(written).reads
            else:
                flow.join(axis, self._size(written))
        self._broadcast(axes, prior.axes)
        flow.named[name] = prior._replace(axes=axes, is_estimated=True)

    def _recurrence(self, name: str) -> None:
        flow, statement = self._flow, self._statement
        rows, (written, *_) = (name, 0), statement.subscripts
        if statement.steps:
            bounds = statement.steps.children
            is_backward = len(bounds) == 3 and _is_negated(bounds[2])
            flow.join(rows, self._size(bounds[0 if is_backward or len(bounds) == 1 else 1]))
            self._tie(statement.right, rows, "a recurrence", not is_backward)
        elif not isinstance(written, Slice):
            self._size(written)
        row, so_far = self.of(statement.right), flow.named.get(name, Provenance((rows,)))
        own = row.axes[1:] if isinstance(written, Slice) else row.axes
        row = row if statement.steps else row._replace(same_row=frozenset())
        flow.named[name] = _merged((rows, *self._broadcast(so_far.axes[1:], own)), so_far, row)

    def _ode(self, name: str) -> None:
        """Each row is the solution at its own time, so the rows do not depend on one another."""
        flow, call, steps = self._flow, self._statement.right, self._statement.steps
        assert isinstance(call, Call)
        assert steps
        given = ode.arguments(call)
        slope, times, start = given.pop("slope"), self.of(steps), self._elementwise(list(given.values()))
        state = start._replace(axes=flow.named[name].axes[1:] if name in flow.named else start.axes)
        self._bound = {self._statement.counter: Provenance(), name: state}
        row = self.of(slope)
        axes = (*(times.axes or [None]), *self._broadcast(state.axes, row.axes))
        flow.named[name] = flow.traces[call] = _merged(axes, times, start, row)

    def _moves(self, expression: Expression) -> bool:
        return not self._bound.keys().isdisjoint(names_in(expression))

    def of(self, expression: Expression) -> Provenance:
        found = self._flow.traces[expression] = self._trace(expression)
        return found

    def _trace(self, expression: Expression) -> Provenance:
        flow = self._flow
        match expression:
            case Name(name=name) if name in self._bound:
                return self._bound[name]
            case Name(name=name) if name in flow.shapes:
                lengths = enumerate(flow.shapes[name])
                axes = tuple((name, at) if length > 1 or not at else None for at, length in lengths)
                return Provenance(axes, frozenset([name]), frozenset([name]))
            case Name(name=name):
                return flow.named.get(name, Provenance(((name, 0),) if name in flow.defined else ()))
            case OperatorChain():
                return self._chain(expression)
            case Index():
                return self._index(expression)
            case Call() if expression.function not in functions.ELEMENTWISE:
                return self._call(expression)
            case ListOf():
                self._tie(expression, expression, "a list with an element for each row", is_causal=False)
                items = self._elementwise(expression.children)
                return items._replace(axes=(expression if len(expression.children) > 1 else None, *items.axes))
        return self._elementwise(expression.children)

    def _broadcast(self, *operands: Axes) -> Axes:
        return tuple(self._flow.join(*axes) for axes in zip_longest(*(each[::-1] for each in operands)))[::-1]

    def _elementwise(self, operands: Sequence[Expression]) -> Provenance:
        parts = [self.of(each) for each in operands]
        return _merged(self._broadcast(*(part.axes for part in parts)), *parts)

    def _tie(self, expression: Expression, axis: Axis | None, cause: str, is_causal: bool = True) -> None:
        if axis is not None:
            self._flow.ties.setdefault(expression, set()).add(Tie(axis, cause, is_causal))

    def _reduced(self, expression: Expression, result: Provenance, lost: Axes, is_total: bool = False) -> Provenance:
        """`result` has lost some axes. It is a summary, unless it still varies along them."""
        flow, kept = self._flow, set(map(self._flow.root, result.axes))
        rows = {root for root in map(flow.root, lost) if root in flow.tables}
        moves = self._moves(expression)
        # A total of parameters over rows, such as a softmax's normaliser, belongs to the rows that it runs over.
        if moves or rows & kept or (rows and is_total and result.is_estimated):
            for axis in lost:
                self._tie(expression, axis, "a total across rows", is_causal=moves)
            return result
        flow.summaries[expression] = list(lost)
        return Provenance(result.axes, is_estimated=result.is_estimated) if rows else result

    def _size(self, written: Expression, is_live: bool = True) -> Axis | None:
        """The axis that a number is the length of, give or take a constant."""
        flow = self._flow
        self.of(written)
        linked = {each: axis for each in written.walk() if (axis := self._count(each)) is not None}
        added = [written]
        if isinstance(written, OperatorChain) and written.operators[0] in "+-":
            added = [
                each for sign, each in zip(("+", *written.operators), written.children, strict=True) if sign == "+"
            ]
        own = next((linked[each] for each in added if each in linked), written)
        if is_live:
            flow.sizes |= linked or {written: own}
        return own

    def _count(self, expression: Expression) -> Axis | None:
        flow = self._flow
        match expression:
            case Call(function="len", children=(array,)):
                return (*self.of(array).axes, None)[0]
            case Name(name=name) if name in flow.counts:
                return flow.counts[name]
            case Name(name=name) if flow.shapes.get(name) == () and name != self._statement.counter:
                return flow.counts.setdefault(name, (name, "count"))
            case Name(name=name) if name in flow.defined and not self.of(expression).axes:
                definition = flow.defined[name][0]
                if definition.kind == "=":
                    return flow.counts.setdefault(name, _Tracer(flow, definition)._size(definition.right, False))
        return None

    def _chain(self, chain: OperatorChain) -> Provenance:
        flow, parts = self._flow, [self.of(each) for each in chain.children]
        if {"*", "@"} & set(chain.operators) and sum(part.is_estimated for part in parts) > 1:
            heads = (each.children[0] if isinstance(each, Index) else each for each in chain.children)
            flow.scaled.update(head.name for head in heads if isinstance(head, Name))
        result = parts[0]
        for at, (operator, right) in enumerate(zip(chain.operators, parts[1:], strict=True)):
            before, after = chain.children[at : at + 2]
            if operator == "@":
                result = self._product(chain, result, right, is_last=after is chain.children[-1])
                continue
            is_total = isinstance(before, Call) and before.function == "sum" and before in flow.summaries
            if operator == "/" and is_total and not (right.axes or right.is_estimated):
                flow.summaries[after] = flow.summaries[before]  # The N of sum(x) / N stays with its total.
            is_scaled_factor = operator in "*/" and result.is_triangular | right.is_triangular
            result = _merged(self._broadcast(result.axes, right.axes), result, right)
            result = result._replace(is_triangular=is_scaled_factor)
        return result

    def _product(self, chain: OperatorChain, left: Provenance, right: Provenance, is_last: bool) -> Provenance:
        a, b = left.axes or (None,), right.axes or (None,)
        inner = self._flow.join(a[-1], b[-min(2, len(b))])
        result = _merged(self._broadcast(a[:-2], b[:-2]) + a[-2:-1] + b[1:][-1:], left, right)
        if inner in map(self._flow.root, result.axes) or not is_last:
            self._tie(chain, inner, "a matrix product across rows", left.is_triangular)
            return result
        return self._reduced(chain, result, (inner,), is_total=True)

    def _index(self, expression: Index) -> Provenance:
        flow, counter = self._flow, self._statement.counter
        base = self.of(expression.children[0])
        remaining, axes, lost = list(base.axes), list[Axis | None](), list[Axis | None]()
        indices, first_index = list[Provenance](), 0
        for item in expression.children[1:]:
            axis = remaining.pop(0) if remaining and not is_new_axis(item) else None
            is_rows = flow.root(axis) in flow.tables
            if is_new_axis(item) or isinstance(item, Slice):
                axes.append(self._slice(expression, item, axis) if isinstance(item, Slice) else None)
                if is_rows and isinstance(item, Slice) and item.bounds[1] and not _is_whole(item):
                    base = base._replace(same_row=frozenset())
                continue
            first_index = first_index if indices else len(axes)
            indices.append(self.of(item))
            if indices[-1].axes:
                flow.picks[item] = axis
                self._tie(expression, axis if is_rows else None, "positions of rows")
            elif self._statement.subscripts and counter in names_in(item):
                if _is_offset(item, counter):
                    flow.join(axis, (self._statement.name, 0))
                if self._statement.text_of(item) != self._statement.text_of(self._statement.subscripts[0]):
                    base = base._replace(same_row=frozenset())
            elif is_rows and not self._statement.subscripts and not indices[-1].is_estimated:
                lost.append(axis)
            elif is_rows:
                self._tie(expression, axis, "positions of rows")
        axes[first_index:first_index] = self._broadcast(*(each.axes for each in indices))
        result = _merged((*axes, *remaining), base, *indices)
        return self._reduced(expression, result, tuple(lost)) if lost else result

    def _slice(self, expression: Index, item: Slice, axis: Axis | None) -> Axis | None:
        start, stop, step = item.bounds
        if not item.children:
            return axis
        is_window = self._statement.counter in names_in(item) or _is_negated(start)
        self._tie(expression, axis, "a lag", is_causal=not (_is_negated(step) or _is_negated(start)))
        if is_window or (step and not _is_negated(step)) or (stop and not names_in(stop) and not _is_negated(stop)):
            return item
        return axis if stop is None or _is_negated(stop) else self._flow.join(axis, self._size(stop))

    def _call(self, call: Call) -> Provenance:
        flow, name = self._flow, call.function
        given = [each for keyword, each in zip(call.keywords, call.children, strict=True) if keyword is None]
        if name in ("zeros", "ones", "eye"):
            lengths = given[0].children if isinstance(given[0], ListOf) else given
            sizes = (None if isinstance(each, Number) and each.text == "1" else self._size(each) for each in lengths)
            return Provenance(tuple(sizes) * (2 if name == "eye" else 1))
        if name == "arange":
            axis = self._size(given[-1]) if len(given) < 3 else call
            self._tie(call, axis, "arange")
            return _merged((axis,), self._elementwise(given))
        if name in ("logpdf", "logcdf", "logsf", "quantile", "random"):
            (inner, event), at = self._distribution(given[0]), self._elementwise(given[1:])
            axes = self._broadcast(inner.axes, at.axes)
            return _merged(axes if name == "random" else axes[: len(axes) - len(event)], inner, at)
        parts = [self.of(each) for each in (functions.parts_of(call) if name == "concat" else given)]
        array = parts[0]._replace(axes=parts[0].axes or (None,), is_triangular=False)
        along = _axis_argument(call, len(array.axes))
        chosen = array.axes if along is None else array.axes[along : along + 1]
        match name:
            case "len":
                return self._reduced(call, Provenance(), array.axes[:1])
            case "by":
                flow.join(*(axis for part in parts for axis in part.axes[:1]))
                flow.label_columns[call] = parts[0].reads
                return _merged((call, *parts[1].axes[1:]), *parts)
            case "transpose":
                return array._replace(axes=array.axes[::-1])
            case "cholesky":
                flow.factored |= array.reads
                self._tie(call, flow.join(*array.axes[-2:]), "a covariance across rows")
                return array._replace(is_triangular=True)
            case "cumsum" | "softmax":
                for axis in chosen:
                    self._tie(call, axis, name, is_causal=name == "cumsum")
                return array._replace(axes=(call,)) if name == "cumsum" and len(chosen) > 1 else array
            case "concat":
                return self._concat(call, parts, along or 0)
        kept = () if along is None else array.axes[:along] + array.axes[along + 1 :]
        return self._reduced(call, _merged(kept, *parts), chosen, is_total=name in ("sum", "logsumexp"))

    def _concat(self, call: Call, parts: list[Provenance], along: int) -> Provenance:
        """With single elements before it, as in `concat(0, z)`, an array keeps its axis."""
        joined = [part.axes[along] if part.axes else None for part in parts]
        others = self._broadcast(*(part.axes[:along] + part.axes[along + 1 :] for part in parts))
        fixed = (None, *(each for each in functions.parts_of(call) if isinstance(each, ListOf)))
        is_shifted = all(axis in fixed for axis in joined[:-1])
        for axis in joined:
            self._tie(call, axis, "concat", is_shifted)
        return _merged((*others[:along], joined[-1] if is_shifted and joined[-1] else call, *others[along:]), *parts)

    def _distribution(self, call: Expression) -> tuple[Provenance, Axes]:
        """The trace of a draw, and the axes at its end that are drawn jointly."""
        assert isinstance(call, Call)
        entry, parts, batches, vectors = DISTRIBUTIONS[call.function], [], [], list[Axis | None]()
        event: Axes = ()
        for name, written in calls.bind(entry, call, calls.MODIFIERS).items():
            if name == "dist":
                part, event = self._distribution(written)
                rank = len(event) + (entry is Mixture)
            else:
                part, domain = self.of(written), entry.domains.get(name)
                rank = domain.rank if domain else 0
                vectors += part.axes[-rank:] if rank else ()
            parts.append(part)
            batches.append(part.axes[: max(len(part.axes) - rank, 0)])
        if vectors and "dist" not in entry.domains and entry.event_shape is not Distribution.event_shape:
            event = (self._flow.join(*vectors),)
        found = self._flow.traces[call] = _merged(self._broadcast(*batches) + event, *parts)
        return found, event


def _axis_argument(call: Call, rank: int) -> int | None:
    if "axis" not in call.keywords:
        return None
    written = call.children[call.keywords.index("axis")]
    number = next((int(float(each.text)) for each in written.walk() if isinstance(each, Number)), 0)
    return (-number if _is_negated(written) else number) % rank


def _is_offset(item: Expression, counter: str | None) -> bool:
    """Whether an index is the counter, give or take a constant."""
    head = item.children[0] if isinstance(item, OperatorChain) and item.operators[0] in "+-" else item
    return isinstance(head, Name) and head.name == counter and names_in(item).count(head.name) == 1


def _is_whole(item: Slice) -> bool:
    """Whether a slice with a stop runs to the last row, as `1:T` does and `:-1` and `:T - 1` do not."""
    return isinstance(item.bounds[1], Name | Call)
