"""What checking a job finds."""

from typing import Self

from drawbridge.samplers.draws import Role
from drawbridge.samplers.plan import Plan
from drawbridge.samplers.result import Notice
from drawbridge.schemas.base import Document


class ModelVariable(Document):
    name: str
    shape: list[int]
    role: Role
    labels: list[list[str] | None]
    """For each axis, its elements' labels, or null where they go by position."""
    discrete: bool
    reported: bool
    """Whether the summary and the samples will show it."""


class ObservedVariable(Document):
    name: str
    """The left side of its statement, such as `y` or `log(y)`."""
    shape: list[int]


class Validation(Document):
    """A job that would be accepted."""

    variables: list[ModelVariable]
    observed: list[ObservedVariable]
    model: list[str]
    """The statements that would run."""
    warnings: list[Notice]
    output_bytes: int
    """The size of the stored draws."""

    @classmethod
    def of(cls, plan: Plan) -> Self:
        return cls.model_validate(
            {
                "variables": plan.variables,
                "observed": plan.observed,
                "model": plan.statements,
                "warnings": plan.notices,
                "output_bytes": plan.output_bytes,
            }
        )
