"""Rewrites a custom model's statement for new rows, so that what the fit's rows settled stays as it was.

A summary such as `mean(x)` becomes a name for its fitted value, and `by(...)` covers the fit's groups and the new.
"""

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from drawbridge.samplers.compiler.graph import GraphError, constant
from drawbridge.samplers.errors import InvalidJob
from drawbridge.samplers.language import calls
from drawbridge.samplers.language.context import Namespace
from drawbridge.samplers.language.data import Column
from drawbridge.samplers.language.expressions import Evaluator
from drawbridge.samplers.language.functions import REDUCTIONS
from drawbridge.samplers.language.model import Model
from drawbridge.samplers.language.source import Source
from drawbridge.samplers.language.syntax import Call, Chain, Expression, Index, Name, Slice, Statement, String
from drawbridge.samplers.language.values import Value
from drawbridge.samplers.prediction.new_data import NewData

Use = Literal["value", "size", "divisor"]
"""A number of rows is the new one where it is a size, and the fit's where it scales something."""
_SIZED_BY_ARGUMENTS = ("zeros", "ones", "eye", "arange", "range")


def names_in(*expressions: Expression | None) -> list[str]:
    return [each.name for root in expressions if root for each in root.walk() if isinstance(each, Name)]


class Anchors:
    """What names mean on the new data, and which of them differ from the fit's."""

    def __init__(self, model: Model, data: NewData) -> None:
        self.data = data
        self.fitted = Namespace(data.fitted, dict(model.names))
        self.changed = data.sent | data.absent
        self.namespace = Namespace(data, {name: each for name, each in model.names.items() if name not in self.changed})
        self.failures = {name: data.lacking(name) for name in data.absent}
        self.predictors = {name for name in self.changed if not data.fitted[name].holds_text}
        self.predictors -= {each.name for each in model.observations}
        self.sizes: dict[str, Value] = {}
        """The single numbers that count the rows, as they are now."""
        for name in data.fitted:
            number = data.fitted[name].raw
            if not data.fitted.is_array(name) and isinstance(number, int | float) and number in data.lengths:
                count = data.lengths[int(number)]
                if name not in data.sent or data[name].raw == count:
                    self.sizes[name] = Value.plain(constant(count))

    def differs(self, *expressions: Expression | None) -> bool:
        return not self.changed.isdisjoint(names_in(*expressions))

    def failure(self, *expressions: Expression | None) -> InvalidJob | None:
        return next((self.failures[name] for name in names_in(*expressions) if name in self.failures), None)

    def require(self, *expressions: Expression | None) -> None:
        if failure := self.failure(*expressions):
            raise failure

    def name_for(self, expression: Expression, meaning: Value | np.ndarray, is_changed: bool) -> Name:
        """A name that no model can write, in the place of `expression`."""
        name = f"`{len(self.namespace.values)}.{len(self.data)}"
        if isinstance(meaning, Value):
            self.namespace.values[name] = meaning
        else:
            self.data.add(Column(name, meaning, lambda position: self.data.pointer))
        if is_changed:
            self.changed.add(name)
        return Name(expression.start, expression.end, (), name)


class Anchoring:
    """Of one statement."""

    def __init__(self, anchors: Anchors, statement: Statement) -> None:
        self._anchors, self._written = anchors, statement
        self.place = replace(statement.place, source=Source(statement.place.text, anchors.data.pointer))
        self._fitted = Evaluator(anchors.fitted, statement)
        self.evaluator = Evaluator(anchors.namespace, replace(statement, place=self.place))

    def statement(self, use: Use = "value") -> Statement:
        written = self._written
        steps = written.steps and self.rewrite(written.steps, "size")
        left = self.rewrite(written.left) if written.kind == "=" and written.subscripts else written.left
        return replace(written, left=left, right=self.rewrite(written.right, use), steps=steps, place=self.place)

    def rewrite(self, expression: Expression, use: Use = "value") -> Expression:
        anchors, children = self._anchors, expression.children
        if not any(name in anchors.changed or name in anchors.sizes for name in names_in(expression)):
            return expression
        uses: list[Use] = [use] * len(children)
        match expression:
            case Name(name=name) if name in anchors.sizes and use != "value":
                value = anchors.sizes[name] if use == "size" else self._fitted.value(expression)
                return anchors.name_for(expression, value, is_changed=use == "size")
            case Call(function="len", children=(Name(name=name),)) if use == "size" and name in anchors.data.absent:
                return anchors.name_for(expression, Value.plain(constant(anchors.data.new_length(name) or 0)), True)
            case Call() if (settled := self._summary(expression, use)) is not None:
                return anchors.name_for(expression, settled, is_changed=False)
            case Call(function="by", children=(groups, values)):
                return self._by(expression, groups, values)
            case Call():
                return self._call(expression, use)
            case Chain(children=(Name(name=name), String()) | (String(), Name(name=name))) if name in anchors.data.sent:
                cause = "the model tells its levels apart by name"
                if name in anchors.data and (refusal := anchors.data.unseen_level(name, cause)):
                    raise refusal
            case Chain(operators=operators) if use == "value":
                uses[1:] = ["divisor" if operator == "/" else use for operator in operators]
            case Index() if use != "size" and self._is_origin(expression):
                return anchors.name_for(expression, self._fitted.value(expression), is_changed=False)
            case Index():
                uses[1:] = ["size"] * (len(children) - 1)
            case Slice():
                bounds = tuple(bound and self.rewrite(bound, "size") for bound in expression.bounds)
                return replace(expression, bounds=bounds, children=tuple(filter(None, bounds)))
        return replace(expression, children=tuple(map(self.rewrite, children, uses)))

    def _call(self, call: Call, use: Use) -> Call:
        """Censoring and frequencies say how rows were recorded, and have no part in a new one."""
        kept = [
            pair
            for pair in zip(call.keywords, call.children, strict=True)
            if pair[0] not in calls.OBSERVATION_MODIFIERS
        ]
        use = "size" if call.function in _SIZED_BY_ARGUMENTS else use
        children = tuple(self.rewrite(child, use) for _, child in kept)
        return replace(call, keywords=tuple(keyword for keyword, _ in kept), children=children)

    def _summary(self, call: Call, use: Use) -> Value | None:
        """The fitted value of a call that reduces across rows or groups, as against within each."""
        if self._written.counter in names_in(call):
            return None
        if call.function == "len":
            return None if use == "size" else self._fitted.value(call)
        if call.function not in REDUCTIONS:
            return None
        operand = self._fitted.value(call.children[call.keywords.index(None)]).with_axes(1)
        if (
            "axis" in call.keywords
            and self._fitted.whole_number(call.children[call.keywords.index("axis")]) % operand.node.ndim
        ):
            return None
        # A total of parameters over rows, such as a softmax's normaliser, belongs to the rows that it runs over.
        is_settled = operand.node.value is not None or operand.labels[0] is not None or call.function in ("mean", "sd")
        return self._fitted.value(call) if is_settled else None

    def _is_origin(self, index: Index) -> bool:
        """Whether it is one fixed row of a predictor, as in `t - t[0]`, and not a statement's own row."""
        column, *subscripts = index.children
        is_predictor = isinstance(column, Name) and column.name in self._anchors.predictors
        is_fixed = is_predictor and not names_in(*subscripts) and not self._written.subscripts
        return is_fixed and not self._fitted.value(index).shape

    def _by(self, call: Call, groups: Expression, values: Expression) -> Call:
        anchors = self._anchors
        cells = _cells_by_group(self._fitted, call)
        fitted = dict(cells)
        if anchors.differs(groups) and not anchors.failure(groups):
            new = replace(call, children=(groups, self.rewrite(values)))
            if not anchors.failure(new):
                cells |= _cells_by_group(self.evaluator, new)
            elif not fitted.keys() >= set(self.evaluator.axis_labels(groups)):
                anchors.require(new)
        is_changed = any(
            label not in fitted or not np.array_equal(cell, fitted[label]) for label, cell in cells.items()
        )
        columns = (np.array(list(cells), object), np.array(list(cells.values())))
        names = (
            anchors.name_for(each, column, is_changed) for each, column in zip(call.children, columns, strict=True)
        )
        return replace(call, children=tuple(names))


def _cells_by_group(evaluator: Evaluator, by: Call) -> dict[str, Any]:
    try:
        value, cells = evaluator.value(by), None
    except GraphError:  # Text, as in district_effect[by(school, district)].
        value, distinct = evaluator.labels(by)
        cells = [distinct[int(code)] for code in np.asarray(value.node.value)]
    return dict(zip(value.labels[0] or (), np.asarray(value.node.value) if cells is None else cells, strict=True))
