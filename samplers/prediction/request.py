"""A prediction as the user asks for it."""

from typing import Annotated, Any

from pydantic import Field, ValidationError

from drawbridge.samplers.errors import InvalidJob
from drawbridge.samplers.job import MAX_SEED, MAX_STEPS, Data, Statements
from drawbridge.samplers.validation import Listed, Number, Scalar, UserInput, problems


class PredictionRequest(UserInput):
    """What to compute from a fit's stored draws."""

    data: Data | None = None
    """New rows, in the form of `target.data` but with no outcome. When absent, the fit's own rows are simulated."""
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


def parse_prediction(document: Any) -> PredictionRequest:
    """Read a request from parsed JSON. Raises `InvalidJob`."""
    try:
        return PredictionRequest.model_validate(document)
    except ValidationError as error:
        raise InvalidJob(*problems(error.errors(include_url=False), PredictionRequest)) from None
