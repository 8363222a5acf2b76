"""`h[0] = ...` with `h[t] = ... for t in range(...)`: arrays defined row by row, which may read one another.

Statements over the same range share one loop. Every read is checked against the step at which its row is written.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from drawbridge.samplers import limits
from drawbridge.samplers.arrays import Floats, Integers
from drawbridge.samplers.compiler.graph import Node, Scattered, constant, filled, foresee, placeholder, reserve
from drawbridge.samplers.compiler.indexing import assemble, broadcast_to, locate
from drawbridge.samplers.compiler.loops import run_loop
from drawbridge.samplers.errors import InvalidJob
from drawbridge.samplers.language import subscripts
from drawbridge.samplers.language.context import Namespace
from drawbridge.samplers.language.data import Column
from drawbridge.samplers.language.expressions import Evaluator
from drawbridge.samplers.language.source import Fault
from drawbridge.samplers.language.stages import Stage
from drawbridge.samplers.language.syntax import Call, Expression, Index, Name, OperatorChain, Slice, Statement, names_in
from drawbridge.samplers.language.values import Axes, Value, align, first_true, number_text

_NEVER = np.iinfo(np.int64).max
_MOST_NESTED_ROWS = 10


class _NotYet(Exception):
    """A read of a row that no statement has written so far. It is an error only if none ever does."""

    def __init__(self, refusal: InvalidJob) -> None:
        self.refusal = refusal


class _Wider(Exception):
    """A row turned out larger than was assumed, so the work starts again."""


@dataclass
class _Array:
    written_at: Integers
    """For each row: -1 if an earlier stage wrote it, the step of the current stage that does, or `_NEVER`."""
    row: Axes
    node: Node


class _Reader(Evaluator):
    """Evaluates one statement of a stage."""

    def __init__(
        self, namespace: Namespace, statement: Statement, stage: Stage, builder: _Builder | None = None
    ) -> None:
        super().__init__(namespace, statement)
        self.stage, self.builder = stage, builder
        self.clock = None if stage.steps is None else stage.counter

    def tabulate(self, node: Node) -> Floats | None:
        return self.stage.tabulate(node)

    def when(self, step: int) -> str:
        return f" (when {self.statement.counter} is {self.stage.steps[step]})" if self.stage.steps else ""

    def column_of(self, expression: Expression) -> Column | None:
        is_counter = isinstance(expression, Name) and expression.name == self.statement.counter
        return None if is_counter else super().column_of(expression)

    def lookup(self, name: str) -> Value:
        if name == self.statement.counter:
            return Value.plain(self.stage.counter)
        if self.builder and name in self.builder.arrays:
            raise Fault(f"inside its own definition '{name}' must be read row by row, as in {name}[t - 1]")
        return super().lookup(name)

    def index(self, expression: Index) -> Value:
        base, first, *rest = expression.children
        if not (self.builder and isinstance(base, Name) and base.name in self.builder.arrays):
            return super().index(expression)
        array = self.builder.arrays[base.name]
        by_row = Index(expression.start, expression.end, (base, first))
        rows = subscripts.index(self, Value.plain(constant(np.arange(len(array.written_at)))), by_row).node
        read = self.stage.by_step(rows)
        if read is None:
            raise Fault(f"inside its own definition, a row of '{base.name}' cannot be picked by a parameter")
        for other, written in self.stage.rows.items():
            same_step = (
                other.name == base.name
                and not rows.shape
                and np.array_equal(np.asarray(self.stage.by_step(written)), read)
            )
            if same_step and other not in self.builder.entered:
                row = self.builder.row(other, self.stage)
                return (
                    subscripts.index(self, row, Index(expression.start, expression.end, (base, *rest))) if rest else row
                )
        early = array.written_at[read] >= np.arange(len(read))[:, None]
        if early.any():
            step, element = first_true(early)
            message = f"{base.name}[{read[step, element]}] is read{self.when(step)} before it is defined"
            raise _NotYet(self.statement.place.error(Fault(message, expression.start)))
        return subscripts.index(self, Value(array.node, (None, *array.row.labels)), expression)


class _Builder:
    def __init__(self, namespace: Namespace, lengths: dict[str, int], rows: dict[str, Axes]) -> None:
        self.namespace, self.row_axes = namespace, rows
        self.arrays = {
            name: _Array(np.full(length, _NEVER), rows[name], filled((length, *rows[name].shape), 0))
            for name, length in lengths.items()
        }
        self.entered: set[Statement] = set()
        self.done: dict[Statement, Value] = {}

    def row(self, statement: Statement, stage: Stage) -> Value:
        """What a statement writes at one step."""
        if statement in self.done:
            return self.done[statement]
        with statement.place.blamed():
            if len(self.entered) > _MOST_NESTED_ROWS:
                raise Fault(
                    f"more than {_MOST_NESTED_ROWS} recurrences wait on one another within one step. Put them in order"
                )
            name, written = statement.name or "", stage.rows[statement]
            reader = _Reader(self.namespace, statement, stage, self)
            self.entered.add(statement)
            try:
                value = reader.value(statement.right)
            finally:
                self.entered.remove(statement)
            assumed, own = self.row_axes[name], reader.axes(statement.right, value)
            if written.shape and 0 < value.node.ndim <= len(assumed.shape):
                raise Fault(
                    f"'{reader.text(statement.right)}' could be one row, or a value for each row. "
                    f"Give it the shape {list(written.shape + assumed.shape)}, or define the rows one by one",
                    statement.right.start,
                )
            if written.shape and value.shape:
                align(
                    Axes(reader.text(statement.left), written.shape, (None,)),
                    own._replace(shape=own.shape[:1], labels=own.labels[:1]),
                )
                own = own._replace(shape=own.shape[1:], labels=own.labels[1:])
            wider = align(assumed, own)._replace(text=assumed.text)
            if wider != assumed:
                self.row_axes[name] = wider
                raise _Wider
            self.done[statement] = Value(
                broadcast_to(value.node, written.shape + assumed.shape), (None,) * written.ndim + assumed.labels
            )
        return self.done[statement]

    def run(self, stage: Stage) -> None:
        """Raises `_NotYet`, and then leaves the arrays as they were."""
        before = dict(self.arrays)
        names = list(dict.fromkeys(statement.name or "" for statement in stage.rows))
        for name in names if stage.steps else ():
            self.arrays[name] = _Array(
                before[name].written_at.copy(), before[name].row, placeholder(name, before[name].node.shape)
            )
        written = {statement: np.asarray(stage.by_step(rows)) for statement, rows in stage.rows.items()}
        for statement, rows in written.items() if stage.steps else ():
            self.arrays[statement.name or ""].written_at[rows] = np.arange(len(rows))[:, None]
        states = [self.arrays[name].node for name in names]
        updates = []
        try:
            for statement, index in stage.rows.items():
                slot = names.index(statement.name or "")
                updates.append((slot, Scattered(self.row(statement, stage).node, *locate(states[slot].shape, [index]))))
        finally:
            self.arrays, self.done = before, {}
        if stage.steps:
            finals = run_loop(stage.counter, stage.steps, states, [before[name].node for name in names], updates)
        else:
            finals = [states[0] + assemble(states[0].shape, [updates[0][1]])]
        for name, final in zip(names, finals, strict=True):
            self.arrays[name].node = final
        for statement, rows in written.items():
            self.arrays[statement.name or ""].written_at[rows] = -1


def _steps(evaluator: Evaluator) -> range | None:
    statement, written = evaluator.statement, evaluator.statement.steps
    if written is None:
        return None
    if not (isinstance(written, Call) and written.function == "range" and 1 <= len(written.children) <= 3) or any(
        written.keywords
    ):
        raise Fault("a recurrence runs over range(start, stop), as in: for t in range(1, T)", written.start)
    if statement.counter in evaluator.namespace.declared:
        raise Fault(f"the counter '{statement.counter}' is also defined by another statement", written.start)
    bounds = [evaluator.whole_number(bound) for bound in written.children]
    if bounds[2:] == [0]:
        raise Fault("the step of a range cannot be 0", written.start)
    reserve((max(map(abs, bounds)),), folded=False)
    if len(steps := range(*bounds)) > limits.MAX_RECURRENCE_STEPS:
        message = f"a range of {len(steps):,} steps is past the limit of {limits.MAX_RECURRENCE_STEPS:,}"
        raise Fault(message, written.start)
    return steps


def _is_of_data(namespace: Namespace, statements: Sequence[Statement]) -> bool:
    parts = [part for statement in statements for part in statement.right.walk()]
    measured = {
        part.children[0] for part in parts if isinstance(part, Call) and part.function == "len" and part.children
    }
    read = (namespace.values.get(part.name) for part in parts if isinstance(part, Name) and part not in measured)
    is_random = any(isinstance(part, Call) and part.function == "random" for part in parts)
    return not is_random and all(value is None or value.node.value is not None for value in read)


def _least_operations(statement: Statement) -> int:
    """In each step. It is a lower bound from the text, so that a long range is refused before any work on its rows."""
    operations = set[str]()
    for part in statement.right.walk():
        moves = [statement.counter in names_in(each) for each in part.children]
        if any(moves):
            ends = part.children[max(moves.index(True), 1) :] if isinstance(part, OperatorChain) else [part]
            operations.update("".join(statement.place.text[part.start : each.end].split()) for each in ends)
    return len(operations) + 1  # The counter is one too.


def _written_rows(reader: _Reader) -> Node:
    written, *others = reader.statement.subscripts
    if not all(isinstance(other, Slice) and not other.children for other in others):
        raise Fault("a recurrence defines whole rows, as in h[t] = [a, b], so its left side takes one index", 0)
    if isinstance(written, Slice) and reader.clock is None:
        start, stop, step = written.bounds
        if stop is None or step is not None:
            raise Fault("initial rows are written as h[0] = ... or h[0:3] = ...", written.start)
        first, end = (0 if start is None else reader.whole_number(start, 0)), reader.whole_number(stop, 0)
        reserve((end,), folded=True)
        return constant(np.arange(first, end))
    rows = None if isinstance(written, Slice) else reader.value(written).node
    known = None if rows is None or rows.shape else reader.tabulate(rows)
    if rows is None or known is None:
        raise Fault("the row on the left must be one number that comes from data and the counter", written.start)
    wrong = ~((known >= 0) & (np.floor(known) == known) & (known < np.inf))
    if wrong.any():
        raise Fault(
            f"a row's index must be a whole number, 0 or more, but it is {number_text(known[first_true(wrong)])}",
            written.start,
        )
    reserve((int(known.max()) + 1,), folded=False)
    return rows


def _stages(namespace: Namespace, statements: Sequence[Statement]) -> list[Stage]:
    stages: dict[object, Stage] = {}
    is_folded = _is_of_data(namespace, statements)
    for statement in statements:
        with statement.place.blamed():
            steps = _steps(Evaluator(namespace, statement))
            if steps and is_folded:
                foresee(
                    "steps in recurrences of data", len(steps) * _least_operations(statement), limits.MAX_FOLDED_STEPS
                )
            if steps is None or steps:
                ends = sorted((steps[0], steps[-1])) if steps else ()
                stage = stages.setdefault(steps or statement, Stage(steps, placeholder("counter", (), *ends)))
                stage.rows[statement] = _written_rows(_Reader(namespace, statement, stage))
    return list(stages.values())


def _lengths(stages: Sequence[Stage], statements: Sequence[Statement]) -> dict[str, int]:
    """Each array's number of rows, once each row is known to be written exactly once."""
    lengths = {}
    for name, last in {statement.name or "": statement for statement in statements}.items():
        rows = [
            np.ravel(np.asarray(stage.by_step(index)))
            for stage in stages
            for each, index in stage.rows.items()
            if each.name == name
        ]
        counts = np.bincount(np.concatenate([np.zeros(0, np.int64), *rows]), minlength=1)
        if (counts != 1).any():
            (row,) = first_true(counts != 1)
            raise last.place.error(Fault(f"{name}[{row}] is {'defined twice' if counts[row] else 'never defined'}"))
        lengths[name] = len(counts)
    return lengths


def define(namespace: Namespace, statements: Sequence[Statement]) -> dict[str, Value]:
    """The arrays that these statements define between them."""
    stages = _stages(namespace, statements)
    lengths = _lengths(stages, statements)
    rows = {name: Axes(f"a row of {name}", (), ()) for name in lengths}
    while True:  # Each pass but the last widens a row, and the limits on shapes bound how often.
        with statements[0].place.blamed():
            builder = _Builder(namespace, lengths, rows)
        try:
            _run_in_order(builder, list(stages))
        except _Wider:
            continue
        return {name: Value(array.node, (None, *array.row.labels)) for name, array in builder.arrays.items()}


def _run_in_order(builder: _Builder, pending: list[Stage]) -> None:
    """Run each stage once the rows that it reads are there."""
    while pending:
        blocked: list[tuple[Stage, _NotYet]] = []
        for stage in pending:
            try:
                with next(iter(stage.rows)).place.blamed():
                    builder.run(stage)
            except _NotYet as fault:
                blocked.append((stage, fault))
        if len(blocked) == len(pending):
            raise blocked[0][1].refusal
        pending = [stage for stage, _ in blocked]
