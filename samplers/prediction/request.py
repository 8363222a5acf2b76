"""A prediction as the user asks for it."""

from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError

from drawbridge.samplers.errors import InvalidJob
from drawbridge.samplers.job import MAX_SEED, MAX_STEPS, CallbackUrl, Data, Statements, TableIds
from drawbridge.samplers.validation import Keyword, Listed, Number, Scalar, UserInput, problems, unbox

MAX_SETTINGS = 100
_Name = Annotated[str, Field(max_length=1000), Scalar]
_Values = Annotated[
    list[Annotated[bool | int | float | str, Scalar]], Field(min_length=1, max_length=MAX_SETTINGS), Listed
]


class Average(UserInput):
    """The mean response, averaged over the rows within each draw."""

    by: _Name | None = None
    """A column of labels. There is one average for each."""
    weights: _Name | None = None
    """A column of weights, such as the size of each row's share of a population."""
    set: Annotated[dict[str, _Values], Field(min_length=1, max_length=1)] | None = None
    """A column, and values that every row takes in turn. `contrast` is each one's difference from the first."""
    slope: _Name | None = None
    """A numeric column. `slope` is the average derivative of the mean response by it."""
    of: _Name | None = None
    """One of several outcomes, or any quantity of the model that has a value for each row."""


class PredictionRequest(UserInput):
    """What to compute from a fit's stored draws."""

    data: Data | None = None
    """New rows, in the form of `target.data` but with no outcome. When absent, the fit's own rows are simulated."""
    table: TableIds | None = None
    """New rows from a stored table, or from several stacked. `data` may add further values."""
    rows: Annotated[Literal["follow", "fresh"], Keyword] | None = None
    """For a model whose rows depend on one another: whether the new rows follow the fit's, or are a new series."""
    group_effects: Annotated[bool, Scalar] = True
    """When false, every group effect is zero, and the rows need no group columns."""
    average: Average | None = None
    """Report averages over the rows, in place of each row."""
    derive: Statements | None = None
    """`name = expression` statements over the fit's variables and the simulated outcomes."""
    keep: Annotated[list[str], Listed] | None = None
    """Variables to report. By default, the simulated outcomes, the mean response and all that `derive` defines."""
    draws: Annotated[int, Field(ge=1, le=MAX_STEPS), Number] | None = None
    """Use at most this many of each chain's draws, evenly spaced. By default all, or fewer for a large table."""
    seed: Annotated[int, Field(ge=0, le=MAX_SEED), Number] | None = None
    """The same fit, request and seed give the same draws. When absent, one is drawn and returned."""
    timeout: Annotated[float, Field(gt=0), Number] | None = None
    """Seconds. At the deadline the job ends with the draws that it has and the warning `deadline`."""
    label: Annotated[str, Field(max_length=1000), Scalar] | None = None
    """Free text, returned with the job."""
    callback_url: CallbackUrl | None = None
    """As in a fit. A score takes none."""

    @property
    def averaged_columns(self) -> list[str]:
        return [name for name in (self.average.by, self.average.weights) if name] if self.average else []


def parse_prediction(document: Any) -> PredictionRequest:
    """Read a request from parsed JSON. Raises `InvalidJob`."""
    given = unbox(document.get("average")) if isinstance(document, dict) else None
    if isinstance(given, bool) or given in ({}, []):  # Anywhere else, an empty value counts as absent.
        document = document | {"average": None if given is False else Average()}
    try:
        return PredictionRequest.model_validate(document)
    except ValidationError as error:
        raise InvalidJob(*problems(error.errors(include_url=False), PredictionRequest)) from None
