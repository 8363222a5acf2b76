"""A custom model's statements, read again on new data, with each observed statement simulated."""

from contextlib import suppress

from drawbridge.samplers.compiler.graph import GraphError
from drawbridge.samplers.distributions.continuous import Flat
from drawbridge.samplers.errors import InvalidJob, Problem
from drawbridge.samplers.families.script import RAW_PREFIX
from drawbridge.samplers.language import calls, recurrences
from drawbridge.samplers.language.data import Table
from drawbridge.samplers.language.expressions import Evaluator
from drawbridge.samplers.language.model import Model, Observation
from drawbridge.samplers.language.ordering import Group, definitions, in_order, is_recurrence
from drawbridge.samplers.language.parameters import fit_to
from drawbridge.samplers.language.parser import parse_statement
from drawbridge.samplers.language.source import Fault, places
from drawbridge.samplers.language.syntax import Call, Name, Statement
from drawbridge.samplers.language.values import Axes, Value
from drawbridge.samplers.prediction.anchoring import Anchoring, Anchors, names_in
from drawbridge.samplers.prediction.latents import Latents, drawn
from drawbridge.samplers.prediction.new_data import NewData, renamed
from drawbridge.samplers.prediction.scope import Scope


def custom_scope(model: Model, new: Table | None) -> Scope:
    return _Replay(model, NewData(model.program.table, new or Table(None, "/data"))).scope()


class _Replay:
    def __init__(self, model: Model, data: NewData) -> None:
        self._model, self._data = model, data
        self._statements = [parse_statement(place) for place in places(model.program.sources)]
        self._anchors = Anchors(model, data)
        self._latents = Latents(model, self._statements, self._anchors)
        self._parameters = {each.prior.place.number: each for each in model.parameters}
        self._observations = {each.place.number: each for each in model.observations}
        self._simulated: dict[str, Value] = {}
        self._unsimulated: dict[str, InvalidJob] = {}

    def scope(self) -> Scope:
        statements, fitted, anchors = self._statements, self._data.fitted, self._anchors
        groups = [
            each for each in in_order(statements, definitions(statements, fitted), fitted) if each[0].kind != "+="
        ]
        # An outcome that is not sent is simulated, after which the statements that read it can be tried again.
        while groups:
            lacking = len(self._data.absent & anchors.failures.keys())
            groups = [group for group in groups if not self._attempt(group)]
            if len(self._data.absent & anchors.failures.keys()) == lacking:
                break
        observations = sorted(self._model.observations, key=lambda each: each.place.number)
        outcomes = [each.name for each in observations if not isinstance(each.distribution, Flat)]
        values = {name: value for name, value in anchors.namespace.values.items() if name in self._model.names}
        scope = Scope(Table(None, self._data.pointer), values | self._simulated, list(self._model.statements))
        scope.reported, scope.simulated, scope.notices = list(outcomes), outcomes, self._latents.notices
        scope.failures = {name: each for name, each in anchors.failures.items() if name not in self._simulated}
        scope.failures |= self._unsimulated
        scope.read = set(fitted)
        self._offer_columns(scope)
        return scope

    def _offer_columns(self, scope: Scope) -> None:
        """In `derive`, an outcome's name stands for its simulation, and `data.name` for what was recorded."""
        observed_in = {
            name: self._observations[number].name
            for number, statement in enumerate(self._statements, 1)
            if number in self._observations and self._observations[number].name in scope.simulated
            for name in ([statement.name] if statement.name else names_in(statement.left)[:1])
        }
        for name in (name for name in self._data if not name.startswith("`")):
            scope.table.add(renamed(self._data[name], RAW_PREFIX + name if name in observed_in else name))
            if name in observed_in and name not in scope.simulated:
                advice = f"In backticks, `{observed_in[name]}` is simulated and `{RAW_PREFIX}{name}` is the data."
                scope.failures[name] = InvalidJob(
                    Problem("/derive", f"'{name}' is not simulated as it stands. {advice}")
                )

    def _attempt(self, group: Group) -> bool:
        """A statement that fails on the new data is an error only if the prediction wants it."""
        anchors, observation = self._anchors, self._observations.get(group[0].place.number)
        names = [observation.name] if observation else [statement.name or "" for statement in group]
        failures = self._unsimulated if observation else anchors.failures
        anchoring = Anchoring(anchors, group[0])
        for name in names:
            failures.pop(name, None)
        try:
            with anchoring.place.blamed():
                if observation:
                    self._simulate(observation, group[0], anchoring)
                    return True
                changed = self._reevaluate(group, anchoring)
        except InvalidJob as failure:
            failures |= dict.fromkeys(names, failure)
            anchors.changed.update(() if observation else names)
            return False
        anchors.namespace.values |= changed
        anchors.changed.update(changed)
        return True

    def _reevaluate(self, group: Group, anchoring: Anchoring) -> dict[str, Value]:
        """The values that are not the fit's."""
        anchors, name = self._anchors, group[0].name or ""
        if parameter := self._parameters.get(group[0].place.number):
            value = self._latents.on_new_data(parameter, group[0], anchoring)
            return {} if value is None else {name: value}
        if group[0].kind == "~":  # It can take only one value, and so is no parameter.
            return {}
        fitted = self._model.names[name].node
        if fitted.value is not None and not fitted.shape:
            size = anchoring.rewrite(group[0].right, "size")
            if anchors.differs(size) and not anchors.failure(size):
                anchors.sizes[name] = anchoring.evaluator.value(size)
        anchored = tuple(Anchoring(anchors, statement).statement() for statement in group)
        parts = [part for each in anchored for part in (each.right, each.steps, *each.subscripts)]
        if not anchors.differs(*parts):
            return {}
        anchors.require(*parts)
        if is_recurrence(group[0]):
            return recurrences.define(anchors.namespace, anchored)
        return {name: anchoring.evaluator.value(anchored[0].right)}

    def _simulate(self, observation: Observation, statement: Statement, anchoring: Anchoring) -> None:
        anchors, name = self._anchors, observation.name
        right = anchoring.rewrite(statement.right)
        if isinstance(right, Call) and "ordered" in right.keywords:
            raise Fault("an ordered outcome cannot be simulated")
        axes, distribution = self._left_axes(observation, statement, anchoring), observation.distribution
        if anchors.differs(right) or axes.shape != observation.value.shape:
            anchors.require(right)
            called = calls.distribution(anchoring.evaluator, right, calls.OBSERVATION_MODIFIERS)
            distribution = called.distribution
            try:
                axes = fit_to(axes, called)
            except GraphError:  # Its rows are set by something else that was sent, such as the length of a series.
                axes = called.axes
        self._simulated[name] = drawn(distribution, axes)
        if isinstance(statement.left, Name) and name in self._data.absent:
            anchors.namespace.values[name] = self._simulated[name]
            del anchors.failures[name]

    def _left_axes(self, observation: Observation, statement: Statement, anchoring: Anchoring) -> Axes:
        anchors, value = self._anchors, observation.value
        if not anchors.differs(statement.left):
            return Axes(observation.name, value.shape, value.labels)
        with suppress(GraphError, InvalidJob):
            left = anchoring.rewrite(statement.left)
            anchors.require(left)
            evaluator = Evaluator(anchors.namespace, statement)
            evaluator.nulls = {}
            return evaluator.axes(left, evaluator.value(left))
        rows = [self._data.lengths.get(length, length) for length in value.shape[:1]]
        return Axes(observation.name, (*rows, *value.shape[1:]), value.labels)
