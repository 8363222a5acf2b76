"""What a family says of a fit for those who present it: what its variables mean, and which picture suits it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

PictureKind = Literal["curve", "variants", "survival", "series", "forest"]
PredictorKind = Literal["numbers", "logarithmic", "dates", "labels", "groups"]
"""`logarithmic` numbers act through their logarithm, and `groups` are labels whose effects are drawn around 0."""


@dataclass
class Outline:
    """It is stored with the fit, so a field that is added needs a default."""

    picture: PictureKind | None = None
    meanings: dict[str, str] = field(default_factory=dict)
    """A sentence for each variable. It may list some that this fit lacks."""
    subject: str = ""
    """The outcome in the user's words, for the title of an axis."""
    is_share: bool = False
    """Whether the mean response of one trial is a chance."""
    predictors: dict[str, PredictorKind] = field(default_factory=dict)
    """The user's columns that the response depends on, in the order written. For a forest plot, the studies' names."""
    offset: str | None = None
    """The model's column of offsets, if the link is one of the two that can take them off the outcome again."""
    has_log_link: bool = False
    truths: Sequence[str] = ()
    """The variables that are true or false."""
    frequency: str | None = None
    """For a series: the user's column of frequencies, which its statements see only in each time's total."""
    chance_of_change: float = 0.0
    """For a series: the figure that its answer states, of which the draws of `changed` give only an estimate."""
