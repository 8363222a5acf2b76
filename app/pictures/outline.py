"""What a fit's variables mean, and which columns a prediction from it needs."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from drawbridge.app.pictures.recorded import sizes_of
from drawbridge.samplers.errors import InvalidJob
from drawbridge.samplers.families.dates import are_dates
from drawbridge.samplers.families.finding import number
from drawbridge.samplers.families.inputs import RowName
from drawbridge.samplers.families.messages import find_column
from drawbridge.samplers.families.recipe import FamilyRecipe
from drawbridge.samplers.families.rows import Rows
from drawbridge.samplers.language.calls import OBSERVATION_MODIFIERS
from drawbridge.samplers.language.source import excerpt
from drawbridge.samplers.language.syntax import Call, Expression, Statement
from drawbridge.samplers.prediction.fit import StoredFit
from drawbridge.samplers.prediction.latents import group_effects
from drawbridge.samplers.prediction.request import PredictionRequest
from drawbridge.samplers.prediction.rows import NewRows
from drawbridge.samplers.prediction.scope import Scope
from drawbridge.schemas.pictures import InputColumn, ModelOutline, Output, OutputRole

_MOST_LEVELS, _LONGEST_STATEMENT = 1000, 200


@np.errstate(all="ignore")
def outline_of(fit: StoredFit) -> ModelOutline:
    family, flow = fit.family, fit.flow
    meanings = {name: text for name, text in family.outline.meanings.items() if name in flow.defined} if family else {}
    outcomes = Scope(NewRows(fit, PredictionRequest())).outcomes
    reported = {each.name for each in fit.draws.variables if each.reported}
    outputs = [Output(name=name, role="case", title=f"{name} of one new case") for name in outcomes]
    return ModelOutline(
        meanings=meanings if family else {name: _as_written(own[-1]) for name, own in flow.defined.items()},
        truths=list(family.outline.truths) if family else [],
        observes=bool(flow.observed)
        or any(each.kind == "+=" and flow.columns_read([each.right]) for each in flow.statements),
        left_out=[
            name for name in (meanings if family else flow.defined) if name not in reported and _varies(fit, name)
        ],
        inputs=list(_family_inputs(fit, family) if family else _custom_inputs(fit)),
        outputs=_family_outputs(fit, family, outputs) if family else outputs,
        rows_are_tied=not family and bool(flow.tied_axes() & flow.tables),
    )


def _as_written(statement: Statement) -> str:
    """Only its author knows what a custom model's variable means, so its statement stands for that."""
    verb = "A parameter, declared as" if statement.kind == "~" else "Computed as"
    return f"{verb} `{excerpt(statement.place.text.replace('`', ''), _LONGEST_STATEMENT)}`."


def _varies(fit: StoredFit, name: str) -> bool:
    """A constant is never reported. Nor is a parameter that a family lets differ by row."""
    with suppress(InvalidJob):
        value = fit.fitted.resolve(name)
        is_by_row = fit.family and value.shape == (fit.row_count,) and not value.labels[0]
        return value.node.value is None and not is_by_row
    return False


def _family_outputs(fit: StoredFit, family: FamilyRecipe, cases: list[Output]) -> list[Output]:
    """The range of one yes or no, or of one category, says nothing that its chances do not."""
    subject, chance = family.outcome, f"Chance of {family.outline.subject}"
    if family.scores:
        return [Output(name=family.reported[0], role="chance", title=chance)]
    if family.outline.is_share and (sizes_of(fit) == 1).all():
        return [Output(name=family.mean, role="chance", title=chance)]
    known: dict[str, tuple[OutputRole, str]] = {
        f"{subject}_mean": ("mean", f"Average {subject} of all such cases"),
        f"{subject}_median": ("other", f"Median {subject} of all such cases"),
        f"{subject}_quantile": ("other", f"The fitted quantile of {subject}"),
        f"{subject}_probability": ("chance", f"{chance} in one trial"),
        "survival": ("chance", f"Chance of lasting past that {subject}"),
    }
    described = ((name, *known.get(name, ("other", name))) for name in family.reported)
    return [*(Output(name=name, role=role, title=title) for name, role, title in described), *cases]


def _family_inputs(fit: StoredFit, family: FamilyRecipe) -> Iterator[InputColumn]:
    """A column that the fit could have had, and did not, is not offered."""
    readers = {
        name: [each for each in family.inputs if name in each.columns]
        for each in family.inputs
        for name in each.columns
    }
    for written in dict.fromkeys([*(each for each in family.outline.predictors if each in readers), *readers]):
        if name := find_column(fit.users, written):
            own = readers[written]
            column = _column(fit, name, written in family.categorical, not all(each.is_optional for each in own))
            column.takes_new_levels = all(each.is_grouping or isinstance(each, RowName) for each in own)
            if family.outline.predictors.get(written) == "labels":
                column.holds = "labels"
            yield column


def _custom_inputs(fit: StoredFit) -> Iterator[InputColumn]:
    """The columns that share their rows with an outcome, and that its distribution reads."""
    flow = fit.flow
    outcomes = flow.columns_read([each.left for each in flow.observed], through_subscripts=False)
    tables = {flow.rows_of(name) for name in outcomes if flow.shapes.get(name)}
    read = flow.columns_read([part for each in flow.observed for part in (*_arguments(each.right), each.left)])
    grouped = {flow.root(axis) for axes in group_effects(fit).values() for axis in axes}
    for name in fit.recipe.columns:
        if name in read - outcomes and flow.shapes[name] and flow.rows_of(name) in tables:
            labelled = flow.labelled_by([name])
            column = _column(fit, name, bool(labelled), required=True)
            column.takes_new_levels = labelled <= grouped
            yield column


def _arguments(distribution: Expression) -> list[Expression]:
    """Without censoring and frequencies, which a prediction ignores."""
    if not isinstance(distribution, Call):
        return [distribution]
    pairs = zip(distribution.keywords, distribution.children, strict=True)
    return [argument for keyword, argument in pairs if keyword not in OBSERVATION_MODIFIERS]


def _column(fit: StoredFit, name: str, is_labels: bool, required: bool) -> InputColumn:
    if len(fit.recipe.columns[name].shape) > 1:
        return InputColumn(name=name, holds="arrays", required=required, example="")
    rows = Rows(fit.users, [name], [name] * is_labels)
    if not (is_labels or fit.recipe.columns[name].is_text or fit.users[name].holds_booleans):
        values = rows.numbers(name)
        median = number(float(np.quantile(values, 0.5, method="inverted_cdf")), float(values.std()))
        return InputColumn(name=name, holds="numbers", required=required, example=median.replace(",", ""))
    codes, levels = rows.categories(name)
    is_dates = fit.recipe.columns[name].is_text and levels[0][:4].isdecimal() and are_dates(rows, name)
    return InputColumn(
        name=name,
        holds="dates" if is_dates else "labels",
        required=required,
        example=levels[-1 if is_dates else int(np.bincount(codes).argmax())],
        levels=list(levels[:_MOST_LEVELS]),
    )
