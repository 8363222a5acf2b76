"""What a fit keeps beside its draws, so that its model can be read on other rows without its request.

It is two parts of the draws file. `recipe` is JSON, and `columns` holds the cells of the data. Every later release
must read every `VERSION`.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from drawbridge.samplers.draws import DrawStore, Variable
from drawbridge.samplers.errors import InvalidJob, Problem
from drawbridge.samplers.families.inputs import Input, input_from
from drawbridge.samplers.families.outline import Outline
from drawbridge.samplers.families.template import ReadyMade
from drawbridge.samplers.language.data import Column
from drawbridge.samplers.language.model import Model
from drawbridge.samplers.language.stored_table import StoredColumn, store_column
from drawbridge.samplers.result import Notice

VERSION = 1
RECIPE_PART, COLUMNS_PART = "recipe", "columns"


@dataclass
class FamilyRecipe:
    """What a ready-made family adds to its statements."""

    outcome: str
    inputs: list[Input]
    shapes: dict[str, tuple[int, ...]]
    """Of the columns that the inputs make."""
    constants: dict[str, StoredColumn]
    """Its other columns."""
    taken: list[str]
    """Its own names. A user's column that has one of them is reached as `data.name`."""
    categorical: list[str]
    responses: list[str]
    """Statements that only a prediction reads. Each replaces any other of its name."""
    reported: list[str]
    mean: str
    scores: str | None
    """The column that turns a simulated outcome into the user's values, if they differ."""
    positions: StoredColumn | None
    """Each row's number in the user's table, if some were left out."""
    simulates: bool = True
    """Whether a prediction draws the outcome. A working likelihood says nothing of it."""
    outline: Outline = field(default_factory=Outline)


@dataclass
class Recipe:
    statements: list[str]
    columns: dict[str, StoredColumn]
    """The user's."""
    observed: list[Variable]
    """Each observed left side."""
    converged: bool
    warnings: list[Notice]
    family: FamilyRecipe | None = None
    reported: list[str] = field(default_factory=list)
    """Names that a prediction reports by default, beside the outcomes."""


type _Keep = Callable[[Column, bool], StoredColumn]


def write_recipe(
    store: DrawStore,
    model: Model,
    observed: Sequence[Variable],
    converged: bool,
    warnings: Sequence[Notice],
    reported: Sequence[str],
) -> None:
    """The columns go to the store one by one, so that a large table is never in memory twice."""
    program, size = model.program, 0

    def keep(column: Column, keeps_labels: bool) -> StoredColumn:
        nonlocal size
        stored, content = store_column(column, size, keeps_labels)
        store.extend_part(COLUMNS_PART, content)
        size = stored.stop
        return stored

    store.keep_part(COLUMNS_PART, b"")
    if isinstance(program, ReadyMade):
        users = map(program.table.rows.kept_column, program.table.rows.table.names_at_hand)
        family = _family_recipe(program, keep)
    else:
        users, family = map(program.table.__getitem__, program.table.names_at_hand), None
    columns = {column.name: keep(column, False) for column in users}
    recipe = Recipe(model.statements, columns, list(observed), converged, list(warnings), family, list(reported))
    store.keep_part(RECIPE_PART, json.dumps({"version": VERSION, "recipe": recipe}, default=_as_json).encode())


def _family_recipe(program: ReadyMade, keep: _Keep) -> FamilyRecipe:
    rows, response = program.table.rows, program.response
    own = dict(program.table) | response.columns
    made = {symbol for each in response.inputs for symbol in each.symbols}
    positions = Column("", rows.positions.astype(float), lambda position: "")
    return FamilyRecipe(
        outcome=response.outcome.name,
        inputs=response.inputs,
        shapes={name: own[name].raw.shape if name in own else (rows.count,) for name in sorted(made)},
        constants={name: keep(each, True) for name, each in own.items() if name not in made},
        taken=sorted({*program.table.taken, *response.taken}),
        categorical=rows.categorical_names(),
        responses=[source.text for source in response.sources],
        reported=response.reported_names,
        mean=response.mean_name,
        scores=response.scores,
        simulates=response.simulates,
        outline=program.outline,
        positions=keep(positions, False) if rows.are_incomplete else None,
    )


def _as_json(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    own = {each.name: getattr(value, each.name) for each in fields(value)}
    return [type(value).__name__, own] if isinstance(value, Input) else own


def read_recipe(text: bytes) -> Recipe:
    stored = json.loads(text)
    if stored["version"] > VERSION:
        raise InvalidJob(Problem("", "The fit was stored by a later release, which is needed to predict from it."))
    recipe = Recipe(**stored["recipe"])
    given: Any = stored["recipe"]
    recipe.columns = {name: _column(each) for name, each in given["columns"].items()}
    recipe.observed = [Variable.from_json(each) for each in given["observed"]]
    recipe.warnings = [Notice(**each) for each in given["warnings"]]
    if own := given["family"]:
        recipe.family = family = FamilyRecipe(**own)
        family.inputs = [input_from(*each) for each in own["inputs"]]
        family.outline = Outline(**own.get("outline", {}))
        family.shapes = {name: tuple(shape) for name, shape in own["shapes"].items()}
        family.constants = {name: _column(each) for name, each in own["constants"].items()}
        family.positions = own["positions"] and _column(own["positions"])
    return recipe


def _column(entry: dict[str, Any]) -> StoredColumn:
    return replace(StoredColumn(**entry), shape=tuple(entry["shape"]))
