"""A fit as the page presents it: its outline, and the picture of its data and its estimates."""

from typing import Literal

from pydantic import Field

from drawbridge.schemas.base import Document, Options

Mark = Literal["points", "above", "below", "line", "steps", "band", "intervals", "bars", "rule"]
OutputRole = Literal["case", "mean", "chance", "other"]
Scale = Literal["number", "whole", "logarithmic", "share", "time", "labels"]


class OutlineOptions(Options):
    group: str | None = Field(default=None, max_length=1000)
    """Of a batch: the label of a group."""


class PictureOptions(OutlineOptions):
    view: str | None = Field(default=None, max_length=1000)
    """One of the picture's `views`. By default, the first."""


class PictureAxis(Document):
    title: str
    scale: Scale = "number"
    """A `share` is from 0 to 1, a `time` is in seconds since 1970, and `labels` are given by position."""
    labels: list[str] = Field(default_factory=list)


class Layer(Document):
    """Marks of one kind. Each has a place in `at`, with a `value`, or a range from `low` to `high`, or both."""

    mark: Mark
    """`above` and `below` are points whose true value lies on that side. A `rule` has one value and no place."""
    name: str
    """What the marks show."""
    series: int | None = None
    """A position in the panel's `series`."""
    at: list[float]
    value: list[float | None]
    low: list[float | None]
    high: list[float | None]


class Panel(Document):
    title: str
    caption: str
    """How to read it, and what it holds still or leaves out."""
    at: PictureAxis
    value: PictureAxis
    series: list[str] = Field(default_factory=list)
    layers: list[Layer]


class Picture(Document):
    views: list[str] = Field(default_factory=list)
    """The columns, or a custom model's outcomes, that it can be drawn for."""
    view: str | None = None
    panels: list[Panel] = Field(default_factory=list)
    note: str | None = None
    """Why there are no panels."""


class InputColumn(Document):
    """A column of the new rows in a prediction."""

    name: str
    holds: Literal["numbers", "dates", "labels", "arrays"]
    required: bool
    example: str
    """A typical value among the fitted rows."""
    levels: list[str] = Field(default_factory=list)
    """For labels: those that the fit saw, up to 1,000."""
    takes_new_levels: bool = False


class Output(Document):
    """What a prediction reports for each row."""

    name: str
    role: OutputRole
    """A `case` is one new observation. A `mean` or a `chance` is that of all such cases."""
    title: str


class ModelOutline(Document):
    meanings: dict[str, str]
    """A sentence on each variable. For a custom model, it quotes the statement."""
    truths: list[str]
    """Those of its variables that are true or false, so that their mean is a chance."""
    observes: bool
    """Whether the model reads any data as a likelihood."""
    left_out: list[str]
    """Variables that are not in the summary, but would be if `keep` named them."""
    inputs: list[InputColumn]
    outputs: list[Output]
    """Where the outcome is a category, only its chances are listed."""
    rows_are_tied: bool
    """Whether a prediction needs `rows`."""
