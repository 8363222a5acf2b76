"""Errors, as RFC 9457 problem documents."""

from drawbridge.samplers.errors import Problem
from drawbridge.schemas.base import Document


class ProblemDocument(Document):
    """Every error has this form."""

    type: str = "about:blank"
    title: str
    """The name of the HTTP status."""
    status: int
    detail: str
    """The cause, and what to do."""


class ValidationProblem(ProblemDocument):
    """A request with faults. A pointer that begins `/query` or `/header` names a parameter; others are in the body."""

    errors: list[Problem]
