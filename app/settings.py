"""Every setting, each also the environment variable DRAWBRIDGE_<NAME>."""

import base64
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from drawbridge.app.cpus import available_cores
from drawbridge.app.errors import CannotStart
from drawbridge.app.memory import LEAST_LIMIT_MB, default_limit_mb, workers_that_fit
from drawbridge.samplers.errors import suggestion
from drawbridge.samplers.validation import Keyword

_PREFIX = "DRAWBRIDGE_"
_READ_ELSEWHERE = ("CACHE_DIR", "URL", "API_KEY")
"""By the engine and by the client."""
_SECRETS = ("api_keys", "metrics_keys", "database_url", "callback_secrets")
"""Each can also be read from the file that DRAWBRIDGE_<NAME>_FILE names."""
_POSTGRES_SCHEME = re.compile(r"postgres(ql)?(\+\w+)?://")
_HOST = re.compile(r"([a-z0-9_.-]+|\[[0-9a-f:.]+\])(:[0-9]{1,5})?", re.IGNORECASE)
_SIGNING_SECRET = re.compile(
    r"(?:([\w.@-]+):)?(?:whsec_)?((?:[A-Za-z0-9+/]{4}){8,}(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?)"
)
"""Standard Webhooks asks for at least 24 bytes."""


class Settings(BaseSettings):
    """docs/operations.md describes each one."""

    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    workers: NonNegativeInt = Field(default_factory=lambda: workers_that_fit(available_cores()))
    data_dir: Path = Path.home() / ".local" / "share" / "drawbridge"
    api_keys: SecretStr | None = None
    metrics_keys: SecretStr | None = None
    callback_hosts: str = ""
    callback_secrets: SecretStr | None = None
    root_path: str = Field(default="", pattern=r"^[A-Za-z0-9._~/-]*$")
    keep_alive_seconds: PositiveInt = 620  # A load balancer must be the one to close, and Google Cloud's waits 600.
    log_level: Annotated[Literal["debug", "info", "warning", "error"], Keyword] = "info"

    database_url: SecretStr | None = None
    storage_url: str | None = None
    stalled_seconds: PositiveFloat = 30
    metrics_port: PositiveInt | None = None

    max_body_mb: PositiveFloat = 100
    max_table_mb: PositiveFloat = 4000
    max_output_mb: PositiveFloat | None = None
    max_inline_values: PositiveInt = 2_000_000
    max_memory_mb: int = Field(default_factory=default_limit_mb, ge=LEAST_LIMIT_MB)
    max_queued: PositiveInt = 10_000
    max_run_seconds: PositiveFloat = 3600
    min_free_disk_mb: NonNegativeFloat = 500
    max_queued_per_owner: PositiveInt | None = None
    max_running_per_owner: PositiveInt | None = None
    max_stored_mb_per_owner: PositiveFloat | None = None

    scorers: PositiveInt = 2
    score_cache_mb: PositiveFloat = 200
    express_seconds: PositiveFloat = 2
    drain_seconds: NonNegativeFloat = 5
    retain_days: PositiveFloat | None = None
    retain_mb: PositiveFloat | None = None

    @property
    def max_job_mb(self) -> float | None:
        """The most that one job can store and still be kept."""
        return min(filter(None, (self.retain_mb, self.max_stored_mb_per_owner)), default=None)

    @property
    def allowed_callback_hosts(self) -> set[tuple[str | None, int | None]]:
        """Each with its port, or None for any."""
        return {(url.hostname, url.port) for url in (urlsplit(f"//{each}") for each in _entries(self.callback_hosts))}

    def callback_keys(self, owner: str) -> list[bytes]:
        """The owner's own, or else those that name no owner."""
        entries = _entries(self.callback_secrets.get_secret_value() if self.callback_secrets else "")
        found = [match.groups() for match in map(_SIGNING_SECRET.fullmatch, entries) if match]
        keys = [key for name, key in found if name == owner] or [key for name, key in found if not name]
        return list(map(base64.b64decode, keys))

    @field_validator("root_path")
    @classmethod
    def _as_prefix(cls, path: str) -> str:
        return "".join(f"/{segment}" for segment in path.split("/") if segment)

    @field_validator("data_dir")
    @classmethod
    def _expand_home(cls, folder: Path) -> Path:
        """An environment file or a unit file has no shell to do it."""
        return folder.expanduser()

    @field_validator("database_url")
    @classmethod
    def _drop_driver_name(cls, url: SecretStr | None) -> SecretStr | None:
        """SQLAlchemy's users write postgresql+psycopg://."""
        if url is None:
            return None
        if not (scheme := _POSTGRES_SCHEME.match(url.get_secret_value())):
            raise ValueError("It must begin with postgresql://. For SQLite, leave it unset")
        return SecretStr("postgresql://" + url.get_secret_value()[scheme.end() :])

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.database_url and not self.storage_url:
            raise ValueError("DRAWBRIDGE_DATABASE_URL needs DRAWBRIDGE_STORAGE_URL, a place for draws that all share")
        if self.workers == 0 and not self.database_url:
            raise ValueError("With no workers, jobs would never run. That suits only a cluster's API process")
        if not all(map(_HOST.fullmatch, _entries(self.callback_hosts))):
            raise ValueError("DRAWBRIDGE_CALLBACK_HOSTS lists `host` or `host:port`, with no scheme, path or wildcard")
        secrets = _entries(self.callback_secrets.get_secret_value() if self.callback_secrets else "")
        if (self.allowed_callback_hosts and not secrets) or not all(map(_SIGNING_SECRET.fullmatch, secrets)):
            form = "`whsec_` and at least 24 bytes in base64, such as whsec_$(openssl rand -base64 32)"
            raise ValueError(f"Callbacks need DRAWBRIDGE_CALLBACK_SECRETS, each of which is {form}")
        return self


def _entries(listed: str) -> list[str]:
    return listed.replace(",", " ").split()


def read_secret(variable: str) -> str | None:
    """The content of the file that `variable`_FILE names, if that is set."""
    if not (path := os.environ.get(f"{variable}_FILE")):
        return None
    if os.environ.get(variable):
        raise CannotStart(f"Set {variable} or {variable}_FILE, and not both.")
    try:
        secret = Path(path).read_text("utf-8-sig").strip()
    except (OSError, UnicodeError) as error:
        raise CannotStart(f"{variable}_FILE cannot be read: {getattr(error, 'strerror', 'not UTF-8')}.") from None
    if not secret:  # To go on without it could leave the server open.
        raise CannotStart(f"{variable}_FILE names an empty file.")
    return secret


def load_settings(**options: Any) -> Settings:
    """The environment's settings, overridden by the options that are not None."""
    options = {name: read_secret(_PREFIX + name.upper()) for name in _SECRETS} | options
    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        faults = (
            "".join(f"{_PREFIX}{name}: ".upper() for name in fault["loc"]) + fault["msg"].removeprefix("Value error, ")
            for fault in error.errors()
        )
        raise CannotStart(". ".join(faults) + ".") from None


def misspellings(settings: Settings) -> Iterator[str]:
    """A warning for each variable that looks like a setting and is none. Kubernetes adds some, so none is fatal."""
    known = [name.upper() for name in (*Settings.model_fields, *(f"{secret}_file" for secret in _SECRETS))]
    given = {name.upper().removeprefix(_PREFIX) for name in os.environ if name.upper().startswith(_PREFIX)}
    for name in sorted(given - {*known, *_READ_ELSEWHERE}):
        yield f"{_PREFIX}{name} is not a setting.{suggestion(name, known)}"
    if "API_KEY" in given and not settings.api_keys:
        yield f"{_PREFIX}API_KEY is the client's setting. The server takes its keys from {_PREFIX}API_KEYS."
