"""Parameters on new rows. Each keeps its stored draws, and an element that the fit did not have is drawn afresh."""

import numpy as np

from drawbridge.samplers.compiler.elementwise import exp, where
from drawbridge.samplers.compiler.graph import Node, constant
from drawbridge.samplers.compiler.indexing import broadcast_to
from drawbridge.samplers.distributions.distribution import DISTRIBUTIONS, LocationScale, Scaled
from drawbridge.samplers.distributions.positive import LogNormal
from drawbridge.samplers.errors import InvalidJob, suggestion
from drawbridge.samplers.families.inputs import UNNAMED
from drawbridge.samplers.families.messages import listed
from drawbridge.samplers.language import calls
from drawbridge.samplers.language.calls import CalledDistribution
from drawbridge.samplers.language.expressions import Evaluator
from drawbridge.samplers.language.flow import Axis, Flow
from drawbridge.samplers.language.parameters import fit_to
from drawbridge.samplers.language.source import Fault
from drawbridge.samplers.language.syntax import Call, Statement
from drawbridge.samplers.language.values import Axes, Labels, Value
from drawbridge.samplers.prediction.drawing import continued, drawn
from drawbridge.samplers.prediction.fit import StoredFit
from drawbridge.samplers.prediction.means import mean_of
from drawbridge.samplers.prediction.replay import SAY_WHICH, DensityReplay, extended
from drawbridge.samplers.result import Notice


def is_group_effect(fit: StoredFit, statement: Statement) -> bool:
    """Whether a parameter's distribution is itself estimated: directly, or as the `z` in `mu + tau * z`."""
    flow, prior = fit.flow, statement.right
    assert isinstance(prior, Call)
    if flow.traces[prior].is_estimated:
        return True
    if statement.name not in flow.scaled or not issubclass(DISTRIBUTIONS[prior.function], LocationScale):
        return False
    standard = calls.distribution(Evaluator(fit.fitted, statement), prior, calls.MODIFIERS).distribution
    return isinstance(standard, LocationScale) and all(map(Node.is_number, standard.placement(), (0, 1), strict=True))


def _axes(flow: Flow, name: str) -> list[Axis | None]:
    return [flow.root(axis) for axis in flow.named[name].axes]


def group_effects(fit: StoredFit) -> dict[str, list[Axis | None]]:
    """The group effects by name, each with the axes that run over groups. Steps of a series are none."""
    flow = fit.flow
    picked = {flow.root(axis) for item, axis in flow.picks.items() if flow.tables & set(flow.axes_of(item))}
    grouping = picked | (flow.tables - flow.tied_axes())
    statements = (each for each in flow.statements if each.kind == "~" and flow.is_definition(each))
    return {
        name: axes
        for each in statements
        if (name := each.name or "") in flow.parameters and not flow.parameters[name].discrete
        if (axes := [axis for axis in _axes(flow, name) if axis in grouping]) and is_group_effect(fit, each)
    }


class Latents:
    def __init__(self, replay: DensityReplay) -> None:
        self._replay, self._rows, self._flow = replay, replay.rows, replay.flow
        self._centred = {} if replay.rows.request.group_effects else group_effects(replay.rows.fit)
        self.notices: list[Notice] = []

    def on_new_rows(self, statement: Statement) -> Value:
        name, rows = statement.name or "", self._rows
        stored, own = self._replay.fitted.resolve(name), _axes(self._flow, name)
        if name not in self._flow.parameters:
            return stored
        axes = self._grown(statement, stored)
        if name in self._centred:
            return Value(broadcast_to(_centre(self._prior(statement, axes)), axes.shape), axes.labels)
        if any(axis in self._flow.tables and axis in rows.resized and not rows.resized[axis].follows for axis in own):
            return self._for_other_rows(statement, axes)
        grown = [at for at, length in enumerate(stored.shape) if axes.shape[at] != length]
        if not grown:
            return stored
        is_series = all(own[at] in self._flow.tied_axes() and not stored.labels[at] for at in grown)
        if not is_series:
            self._require_group_effect(statement, [own[at] for at in grown])
        prior = self._prior(statement, axes).distribution
        if grown[-1] >= len(own) - len(prior.event_shape):
            return Value(continued(prior, stored.node), axes.labels)
        node, is_seen = stored.node, np.ones(axes.shape, bool)
        for at in grown:
            old, new = stored.labels[at] or _numbered(stored.shape[at]), axes.labels[at] or _numbered(axes.shape[at])
            position = {label: place for place, label in enumerate(old)}
            picks = np.array([position.get(label, -1) for label in new])
            node = node[(*[slice(None)] * at, constant(np.maximum(picks, 0)))]
            is_seen &= (picks >= 0).reshape(-1, *[1] * (len(own) - at - 1))
            if not is_series:
                self._warn_of_groups(statement, [label for label in new if label not in position], old)
        return Value(where(constant(is_seen), node, drawn(prior, axes.shape)), axes.labels)

    def _grown(self, statement: Statement, stored: Value) -> Axes:
        """A parameter's fitted axes, with what the new rows add to them."""
        replay, name = self._replay, statement.name or ""
        shape, labels = list(stored.shape), list(stored.labels)
        for at, axis in enumerate(_axes(self._flow, name)):
            fitted = labels[at]
            if fitted and axis in self._rows.changed_axes:
                labels[at] = union = extended(fitted, self._labels_found(statement, at))
                shape[at] = len(union)
            elif axis in self._flow.tables:
                shape[at] += self._rows.growth(axis)
            elif at < len(statement.subscripts) and not fitted and self._rows.resized:
                shape[at] = max(shape[at], Evaluator(replay, statement).whole_number(statement.subscripts[at]))
            else:
                shape[at] += max(self._rows.growth(axis), 0)
        return Axes(name, tuple(shape), tuple(labels))

    def _labels_found(self, statement: Statement, at: int) -> Labels:
        if not statement.subscripts:
            return self._replay.distribution(statement).axes.labels[at] or ()
        try:
            return Evaluator(self._replay, statement).axis_labels(statement.subscripts[at])
        except InvalidJob:  # The column is absent. That is an error only where a row must pick its element.
            return ()

    def _prior(self, statement: Statement, axes: Axes) -> CalledDistribution:
        called = self._replay.distribution(statement)
        if "ordered" in called.modifiers:
            raise Fault(f"'{statement.name}' is ordered, so it cannot be given new elements")
        fit_to(axes, called)
        return called

    def _require_group_effect(self, statement: Statement, axes: list[Axis | None]) -> None:
        cause = f"'{statement.name}' has no group distribution that a new element could be drawn from"
        if not self._flow.tied_axes().isdisjoint(axes):
            cause = f"the elements of '{statement.name}' depend on one another. Fit again with a null outcome for it"
        elif is_group_effect(self._rows.fit, statement):
            return
        for written in statement.subscripts:
            for name in sorted(self._flow.traces[written].reads & self._rows.sent.keys()):
                if self._flow.shapes[name]:
                    self._replay.refuse_unseen(name, cause)
        raise Fault(cause)

    def _for_other_rows(self, statement: Statement, axes: Axes) -> Value:
        name, prior = statement.name or "", self._prior(statement, axes).distribution
        labelling = f"To predict for a unit that was fitted, label it: {name}[unit] ~ ..."
        if self._rows.request.rows is None:
            if not self._flow.tied_axes().isdisjoint(_axes(self._flow, name)):
                raise Fault(f"the rows depend on one another, through '{name}'. {SAY_WHICH}", pointer="/rows")
            if not (self._flow.parameters[name].discrete or is_group_effect(self._rows.fit, statement)):
                raise Fault(
                    f"'{name}' belongs to the fitted rows, which say nothing of it on others. To draw it from its "
                    f'prior, set "rows" to "follow" or "fresh". {labelling}',
                    pointer="/rows",
                )
            message = f"'{name}' has an element for each row, so each new row gets a fresh one. {labelling}"
            self.notices.append(Notice("new_groups", message))
        return Value(drawn(prior, axes.shape), axes.labels)

    def _warn_of_groups(self, statement: Statement, unseen: list[str], seen: Labels) -> None:
        if unseen := [label for label in unseen if not label.startswith(UNNAMED)]:
            name = statement.text_of(statement.subscripts[0]).strip("`") if statement.subscripts else statement.name
            message = f"The fit did not see {listed(unseen)} in '{name}', so each is drawn afresh as a new group."
            self.notices.append(Notice("new_groups", message + suggestion(unseen[0], seen)))


def _centre(prior: CalledDistribution) -> Node:
    """The value of a group that differs in no way from the rest."""
    distribution = prior.distribution
    if isinstance(distribution, LocationScale) and not isinstance(distribution, Scaled):
        return distribution.placement()[0]
    return exp(distribution.meanlog) if isinstance(distribution, LogNormal) else mean_of(distribution)


def _numbered(length: int) -> Labels:
    return tuple(map(str, range(length)))
