"""Logs on standard error: JSON lines, or plain lines on a terminal. They hold ids and figures, never users' data."""

import logging
import sys
import traceback
from datetime import UTC, datetime
from typing import Any

import orjson

_logger = logging.getLogger("drawbridge")


def log(message: str, level: int = logging.INFO, **fields: Any) -> None:
    if _logger.isEnabledFor(level):  # `Logger.log` would also search the stack for a caller, which no line shows.
        _logger.handle(_logger.makeRecord(_logger.name, level, "", 0, message, (), None, extra={"fields": fields}))


def describe_exception(error: BaseException) -> str:
    """Its type and where it was raised. The message is left out, since it may quote a user's data."""
    frames = traceback.walk_tb(error.__traceback__)
    places = " < ".join(reversed([f"{frame.f_globals.get('__name__')}:{line}" for frame, line in frames]))
    return f"{type(error).__name__} at {places}"


class _Formatter(logging.Formatter):
    def __init__(self, plain: bool) -> None:
        super().__init__()
        self._plain = plain

    def format(self, record: logging.LogRecord) -> str:
        fields = dict(getattr(record, "fields", {}))
        if record.exc_info and record.exc_info[1]:
            fields["exception"] = describe_exception(record.exc_info[1])
        time = datetime.fromtimestamp(record.created, UTC)
        if self._plain:
            pairs = (f"{name}={value}" for name, value in fields.items())
            return " ".join([f"{time.astimezone():%X}", f"{record.levelname:<7}", record.getMessage(), *pairs])
        line = {"time": time, "level": record.levelname.lower(), "message": record.getMessage(), **fields}
        return orjson.dumps(line, default=str).decode()


def configure_logs(level: str) -> None:
    """Our own records from `level` up, and the libraries' warnings."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(plain=sys.stderr.isatty()))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    _logger.setLevel(level.upper())
