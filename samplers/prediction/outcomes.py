"""Observed statements on new rows: simulated at once, or row by row where an outcome reads its own past."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

import numpy as np

from drawbridge.samplers.arrays import Integers
from drawbridge.samplers.compiler.elementwise import equal, where
from drawbridge.samplers.compiler.graph import (
    Node,
    Scattered,
    constant,
    dependents,
    placeholder,
    substitute,
    topological,
)
from drawbridge.samplers.compiler.indexing import assemble, broadcast_to, concatenate, locate
from drawbridge.samplers.compiler.loops import run_loop
from drawbridge.samplers.distributions.distribution import Distribution
from drawbridge.samplers.language import subscripts
from drawbridge.samplers.language.expressions import Evaluator
from drawbridge.samplers.language.imputation import Mask, at_rows
from drawbridge.samplers.language.observations import observed_name
from drawbridge.samplers.language.parameters import fit_to
from drawbridge.samplers.language.source import Fault
from drawbridge.samplers.language.syntax import Index, Statement
from drawbridge.samplers.language.values import Axes, Value, align
from drawbridge.samplers.prediction.drawing import continued, drawn
from drawbridge.samplers.prediction.means import mean_of
from drawbridge.samplers.prediction.replay import DensityReplay

MAX_SERIES_WORK = 20_000_000
"""New rows times all rows, for an outcome that reads its own past: each new row may evaluate the whole column."""


class Outcomes:
    def __init__(self, replay: DensityReplay) -> None:
        self._replay, self._rows, self._flow = replay, replay.rows, replay.flow
        self._observers: dict[str, list[Statement]] = {}
        for statement in self._flow.observed:
            if column := self._flow.column_observed(statement):
                self._observers.setdefault(column, []).append(statement)
        self._simulated: dict[Statement, Value] = {}
        self._series: dict[str, Node] = {}

    def is_new(self, column: str | None) -> bool:
        """Whether a column is an outcome whose table has new rows."""
        return column in self._observers and self._rows.resize_of(column or "") is not None

    def of_statement(self, statement: Statement, as_mean: bool = False) -> Value:
        """A new draw of the left side, or its mean."""
        if not as_mean and statement in self._simulated:
            return self._simulated[statement]
        with statement.place.blamed():
            distribution, axes = self._distribution(statement)
            joint = self._flow.axes_of(statement.left)[-1] if distribution.event_shape else None
            if joint in self._rows.resized and self._rows.resized[joint].follows:
                fitted = self._replay.fitted
                known = fitted.completed(observed_name(statement), fitted.recorded(statement))
                node = continued(distribution, known, as_mean)
            elif as_mean and joint in self._flow.tables and joint not in self._rows.resized:
                raise Fault(
                    'the mean of these rows depends on one another\'s outcomes. Send them with "rows": "follow"'
                )
            else:
                node = broadcast_to(mean_of(distribution), axes.shape) if as_mean else drawn(distribution, axes.shape)
        value = Value(node, axes.labels)
        return value if as_mean else self._simulated.setdefault(statement, value)

    def _distribution(self, statement: Statement) -> tuple[Distribution, Axes]:
        """Censoring and frequencies say how rows were recorded, and have no part in a new one."""
        for each in statement.left.walk():
            if each not in self._flow.summaries:
                self._replay.check_ties(statement, each)
        called, variable = self._replay.distribution(statement), self._rows.fit.variable_of(statement)
        if "ordered" in called.modifiers:
            raise Fault("an ordered outcome cannot be simulated")
        own = self._flow.axes_of(statement.left) or [None] * len(variable.shape)
        shape = tuple(max(size + self._rows.growth(axis), 0) for size, axis in zip(variable.shape, own, strict=True))
        left = Axes(variable.name, shape, variable.labels)
        if any(variable.labels) and len(called.axes.shape) == len(shape):
            left = called.axes
        return called.distribution, fit_to(left, called) if shape else align(left, called.axes)

    def of_column(self, name: str, as_mean: bool = False) -> Node:
        """A new draw of each row of a column, or its mean. A row that has no distribution keeps what was sent."""
        if not as_mean and self._is_own_past(name):
            return self.completed(name)
        result = self._known(name)
        for statement, rows in self._covering(name):
            node = self.of_statement(statement, as_mean).node
            if not statement.subscripts:
                return node
            placed = assemble(result.shape, [Scattered(node, *locate(result.shape, [constant(rows)]))])
            result = where(_by_row(np.isin(np.arange(result.shape[0]), rows), result), placed, result)
        return result

    def completed(self, name: str) -> Node:
        """A column as other statements read it: what was recorded or sent, and otherwise its simulation."""
        nulls = self._nulls(name)
        if not nulls.any():
            return self._known(name)
        if not self._is_own_past(name):
            return where(constant(nulls), self.of_column(name), self._known(name))
        if name not in self._series:
            self._simulate_series(name)
        return self._series[name]

    def _first_new(self, name: str) -> int:
        resize = self._rows.resize_of(name)
        return self._flow.shapes[name][0] if resize and resize.follows else 0

    def _nulls(self, name: str) -> Mask:
        with self._observers[name][0].place.blamed():
            nulls: Mask = np.isnan(np.asarray(self._replay.table[name].numbers.value))
        nulls[: self._first_new(name)] = False
        return nulls

    def _known(self, name: str) -> Node:
        with self._observers[name][0].place.blamed():
            numbers, first = self._replay.table[name].numbers, self._first_new(name)
        if not first:
            return numbers
        return concatenate([self._replay.fitted.completed(name, numbers[:first]), numbers[first:]], 0)

    def _covering(self, name: str) -> list[tuple[Statement, Integers]]:
        """The statements that give new rows of a column their distribution, each with its rows."""
        found, numbers = [], Value.plain(constant(np.arange(self._replay.length(name))))
        lacking = np.asarray(self._nulls(name).reshape(numbers.node.size, -1).any(axis=1))
        for statement in self._observers[name]:
            picked = numbers
            if isinstance(statement.left, Index):
                with statement.place.blamed():
                    self._replay.check_ties(statement, statement.left)
                    picked = subscripts.index(Evaluator(self._replay, statement), numbers, statement.left)
            rows = np.asarray(picked.node.value).astype(np.int64)
            lacking[rows] = False
            if self._rows.is_extension or (rows >= self._first_new(name)).any():
                found.append((statement, rows))
        if lacking.any():
            row = int(lacking.argmax()) - self._first_new(name)
            message = (
                f"no statement gives new row {row} of '{name}' a distribution. Send its value, and null for others"
            )
            raise self._observers[name][0].place.error(Fault(message))
        return found

    def _unknown_reads(self, name: str, same_row: bool = False) -> set[str]:
        traces = (self._flow.traces[statement.right] for statement in self._observers[name])
        read = {each for trace in traces for each in (trace.same_row if same_row else trace.reads)}
        return {each for each in read if self.is_new(each) and self._nulls(each).any()}

    def _reach(self, name: str) -> set[str]:
        found, pending = set[str](), [name]
        while pending:
            pending += (new := self._unknown_reads(pending.pop()) - found)
            found |= new
        return found

    def _is_own_past(self, name: str) -> bool:
        return name in self._reach(name)

    def _simulate_series(self, name: str) -> None:
        """One loop over the new rows draws this column, and those that it is in a cycle with."""
        cycle = sorted(each for each in self._reach(name) if name in self._reach(each))
        length, first, place = self._replay.length(name), self._first_new(name), self._observers[name][0].place
        try:
            within_row = {each: sorted(self._unknown_reads(each, True) & set(cycle)) for each in cycle}
            names = list(TopologicalSorter(within_row).static_order())
        except CycleError:
            raise place.error(Fault(f"a row of '{name}' depends on itself, so it cannot be simulated")) from None
        if (length - first) * length > MAX_SERIES_WORK:
            most = f"new rows times all rows are past the limit of {MAX_SERIES_WORK:,}"
            raise place.error(Fault(f"'{name}' is simulated row by row, and its {most}. Send fewer rows"))
        initial = [self._known(each) for each in names]
        states = [placeholder(each, known.shape) for each, known in zip(names, initial, strict=True)]
        self._series |= zip(names, states, strict=True)
        counter, updates, so_far = placeholder("row", (), first, length - 1), [], dict[Node, Node]()
        try:
            for slot, (each, state) in enumerate(zip(names, states, strict=True)):
                row = state[counter]
                for is_covered, draw in self._draws_at(each, counter, states, so_far):
                    row = where((constant(self._nulls(each)) & _by_row(is_covered, state))[counter], draw, row)
                updates.append((slot, Scattered(row, *locate(state.shape, [counter]))))
                so_far[state] = where(equal(_by_row(np.arange(length), state), counter), row, state)
        finally:
            for each in names:
                del self._series[each]
        finals = run_loop(counter, range(first, length), states, initial, updates)
        self._series |= zip(names, finals, strict=True)
        self._replace(dict(zip(states, finals, strict=True)))

    def _draws_at(
        self, name: str, counter: Node, states: list[Node], so_far: dict[Node, Node]
    ) -> Iterator[tuple[Mask, Node]]:
        """For each statement, the rows that it covers and its draw for the row `counter`."""
        length = self._replay.length(name)
        for statement, rows in self._covering(name):
            with statement.place.blamed():
                distribution, axes = self._distribution(statement)
                batch = axes.shape[: len(axes.shape) - len(distribution.event_shape)]
                order = topological(condition.holds for condition in distribution.conditions())
                is_noisy = not all(node.operation.foldable for node in dependents(order, states))
                if is_noisy or (rows.ndim and not batch) or states[0].shape[0] != length:
                    raise Fault(f"'{name}' reads its own past in a way that cannot be simulated row by row")
                distribution = distribution.map_batch(lambda node, rank: substitute([node], so_far)[0])
                if rows.ndim:
                    element = np.zeros(length)
                    element[rows] = np.arange(len(rows))
                    distribution = at_rows(distribution, batch, (constant(element)[counter],))
                yield np.isin(np.arange(length), rows), drawn(distribution, axes.shape[rows.ndim :], counter)

    def _replace(self, finals: dict[Node, Node]) -> None:
        """Put a simulated series in place of its stand-in, in all that was computed from that."""
        values = self._replay.values
        nodes = substitute([value.node for value in values.values()], finals)
        values |= {name: Value(node, values[name].labels) for name, node in zip(list(values), nodes, strict=True)}


def _by_row(flags: np.ndarray, array: Node) -> Node:
    return constant(flags.reshape(-1, *[1] * (array.ndim - 1)))
