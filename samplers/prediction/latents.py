"""A custom model's parameters on new data. Each keeps its stored draws, and a new group gets a draw from its prior."""

import math

import numpy as np

from drawbridge.samplers.compiler.elementwise import where
from drawbridge.samplers.compiler.graph import Node, constant, inputs_of
from drawbridge.samplers.compiler.indexing import broadcast_to
from drawbridge.samplers.compiler.noise import Noise
from drawbridge.samplers.compiler.rows import row_graph
from drawbridge.samplers.distributions.distribution import Distribution, LocationScale
from drawbridge.samplers.distributions.domains import all_hold
from drawbridge.samplers.families.rows import new_groups
from drawbridge.samplers.language import calls
from drawbridge.samplers.language.model import Model, Parameter
from drawbridge.samplers.language.parameters import fit_to
from drawbridge.samplers.language.source import Fault
from drawbridge.samplers.language.syntax import Chain, Expression, Index, Name, Statement
from drawbridge.samplers.language.values import Axes, Labels, Value, sort_labels
from drawbridge.samplers.prediction.anchoring import Anchoring, Anchors, names_in
from drawbridge.samplers.result import Notice


def drawn(distribution: Distribution, axes: Axes) -> Value:
    """A new draw for each element. It is NaN where the distribution's arguments are not valid."""
    rank = len(distribution.event_shape)
    draw = distribution.draw(Noise(axes.shape[: len(axes.shape) - rank]))
    valid = all_hold([each for each in distribution.conditions() if each.holds.value is None])[(..., *[None] * rank)]
    return Value(broadcast_to(where(valid, draw, math.nan), axes.shape), axes.labels)


def _arguments(distribution: Distribution | None) -> list[Node]:
    return [*distribution.given.values(), *_arguments(distribution.inner)] if distribution else []


def _row_level(model: Model) -> set[Node]:
    """The nodes whose element i serves row i of an observed statement."""
    found: set[Node] = set()

    def enter(distribution: Distribution, shape: tuple[int, ...]) -> None:
        for node in _arguments(distribution):
            if node.ndim >= len(shape) > len(distribution.event_shape) and node.shape[0] == shape[0]:
                found.update(row_graph(node))

    for observation in model.observations:
        enter(observation.distribution, observation.value.shape)
    for parameter in reversed(model.parameters):
        if parameter.node in found:
            enter(parameter.distribution, parameter.node.shape)
    return found


class Latents:
    def __init__(self, model: Model, statements: list[Statement], anchors: Anchors) -> None:
        self._model, self._statements, self._anchors = model, statements, anchors
        self._row_level = _row_level(model)
        self.notices: list[Notice] = []

    def _is_group_effect(self, parameter: Parameter) -> bool:
        """Whether its distribution is itself estimated: directly, or as the `z` in `mu + tau * z`."""
        distribution = parameter.distribution
        if inputs_of(_arguments(distribution)):
            return True
        if not isinstance(distribution, LocationScale) or not all(
            map(Node.is_number, distribution.placement(), (0, 1))
        ):
            return False
        estimated = {name for name, value in self._model.names.items() if value.node.value is None} - {parameter.name}
        products = (
            each
            for statement in self._statements
            for each in statement.right.walk()
            if isinstance(each, Chain) and {"*", "@"} & set(each.operators)
        )
        return any(
            any(_is_just(operand, parameter.name) for operand in product.children)
            and estimated & set(names_in(product))
            for product in products
        )

    def on_new_data(self, parameter: Parameter, statement: Statement, anchoring: Anchoring) -> Value | None:
        """None if it is as it was."""
        shape, lengths = parameter.node.shape, self._anchors.data.lengths
        if parameter.node in self._row_level and parameter.labels[0] is None and shape[0] in lengths:
            return self._for_new_rows(parameter, statement, anchoring)
        axes = self._axes(parameter, statement, anchoring)
        if axes.shape == shape:
            return None
        grown = [axis for axis, length in enumerate(shape) if axes.shape[axis] != length]
        if not self._is_group_effect(parameter) or grown[-1] >= len(shape) - parameter.domain.rank:
            cause = f"'{parameter.name}' has no group distribution that a new element could be drawn from"
            for name in self._anchors.data.sent.intersection(names_in(*statement.subscripts)):
                if self._anchors.data.fitted.is_array(name) and (
                    refusal := self._anchors.data.unseen_level(name, cause)
                ):
                    raise refusal
            raise Fault(cause)
        stored, is_seen = parameter.node, np.ones(axes.shape, bool)
        for axis in grown:
            old, new = (each[axis] or _numbered(size[axis]) for each, size in ((parameter.labels, shape), axes[:0:-1]))
            position = {label: at for at, label in enumerate(old)}
            picks = np.array([position.get(label, -1) for label in new])
            stored = stored[(*[slice(None)] * axis, constant(np.maximum(picks, 0)))]
            is_seen &= (picks >= 0).reshape(-1, *[1] * (len(shape) - axis - 1))
            self.notices.append(new_groups(parameter.name, [label for label in new if label not in position], old))
        return Value(where(constant(is_seen), stored, self._fresh(statement, anchoring, axes).node), axes.labels)

    def _fresh(self, statement: Statement, anchoring: Anchoring, axes: Axes) -> Value:
        prior = anchoring.rewrite(statement.right)
        self._anchors.require(prior)
        called = calls.distribution(anchoring.evaluator, prior, ["ordered"])
        return drawn(called.distribution, fit_to(axes, called))

    def _for_new_rows(self, parameter: Parameter, statement: Statement, anchoring: Anchoring) -> Value | None:
        name, (length, *rest) = parameter.name, parameter.node.shape
        count, is_joint = self._anchors.data.lengths[length], parameter.domain.rank > len(rest)
        if not is_joint and (parameter.is_discrete or self._is_group_effect(parameter)):
            message = f"'{name}' has an element for each row, so each new row gets a fresh one. To predict for a unit "
            self.notices.append(Notice("new_groups", f"{message}that was fitted, label it: {name}[unit] ~ ..."))
            return self._fresh(statement, anchoring, Axes(name, (count, *rest), parameter.labels))
        if count != length or self._anchors.differs(anchoring.rewrite(statement.right)):
            raise _tied(name)
        message = f"'{name}' has an element for each row, so the new rows are taken for the fitted ones, in order."
        self.notices.append(Notice("same_rows", message))
        return None

    def _axes(self, parameter: Parameter, statement: Statement, anchoring: Anchoring) -> Axes:
        """Its fitted axes, with what the new data adds to them."""
        anchors, evaluator = self._anchors, anchoring.evaluator
        shape, labels = list(parameter.node.shape), list(parameter.labels)
        asked: dict[int, int | Labels] = {}
        for axis, subscript in enumerate(statement.subscripts):
            if anchors.differs(written := anchoring.rewrite(subscript, "size")) and not anchors.failure(written):
                asked[axis] = evaluator.axis_labels(written) if labels[axis] else evaluator.whole_number(written, 0)
        prior = anchoring.rewrite(statement.right) if shape and not statement.subscripts else None
        if prior and anchors.differs(prior) and not anchors.failure(prior):
            axes = calls.distribution(evaluator, prior, ["ordered"]).axes
            asked = {axis: axes.labels[axis] or length for axis, length in enumerate(axes.shape)}
        for axis, wanted in asked.items():
            if not isinstance(wanted, int):
                labels[axis] = union = sort_labels((labels[axis] or ()) + wanted)
                shape[axis] = len(union)
            elif (
                shape[axis] in anchors.data.lengths
                and parameter.node not in self._row_level
                and self._is_mixed(parameter)
            ):
                raise _tied(parameter.name)
            else:
                shape[axis] = max(shape[axis], wanted)
        return Axes(parameter.name, tuple(shape), tuple(labels))

    def _is_mixed(self, parameter: Parameter) -> bool:
        """Whether it is used otherwise than by picking its elements with a column."""
        uses = [each for statement in self._statements for each in statement.right.walk()]
        picked = [each for each in uses if _is_just(each, parameter.name) and isinstance(each, Index)]
        return not picked or not all(
            set(names_in(*each.children[1:])) & set(self._anchors.data.fitted) for each in picked
        )


def _is_just(expression: Expression, name: str) -> bool:
    """`name`, or some of its elements."""
    head = expression.children[0] if isinstance(expression, Index) else expression
    return isinstance(head, Name) and head.name == name


def _numbered(length: int) -> Labels:
    return tuple(map(str, range(length)))


def _tied(name: str) -> Fault:
    return Fault(
        f"'{name}' belongs to the fitted rows, and the model does not say what it is on others. Fit again with the new "
        "rows added and their outcome null, which imputes it"
    )
