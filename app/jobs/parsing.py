"""A request's body as parsed JSON."""

import codecs
from typing import Any

import jiter

from drawbridge.app.jobs.messages import Body
from drawbridge.samplers.errors import InvalidJob, Problem

MAX_NESTING = 200
"""The parser's own limit."""


def parse_body(body: Body) -> Any:
    text = b"".join(body).removeprefix(codecs.BOM_UTF8)
    try:
        return jiter.from_json(text, allow_inf_nan=False, catch_duplicate_keys=True)
    except ValueError as error:
        rules = f"Send UTF-8 with no repeated key, nested at most {MAX_NESTING} deep, and write null in place of NaN."
        raise InvalidJob(Problem("", f"The body is not valid JSON: {error!s:.200}. {rules}")) from None
