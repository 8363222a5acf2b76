"""Every setting, each also the environment variable DRAWBRIDGE_<NAME>."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from app.cpus import available_cores
from app.errors import CannotStart

MB = 10**6


class Settings(BaseSettings):
    """docs/operations.md describes each one."""

    model_config = SettingsConfigDict(env_prefix="DRAWBRIDGE_", env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    workers: NonNegativeInt = Field(default_factory=available_cores)
    data_dir: Path = Path.home() / ".local" / "share" / "drawbridge"
    api_keys: SecretStr | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    database_url: SecretStr | None = None
    storage_url: str | None = None
    stalled_seconds: PositiveFloat = 30
    metrics_port: PositiveInt | None = None

    max_body_mb: PositiveFloat = 100
    max_output_mb: PositiveFloat | None = None
    max_inline_values: PositiveInt = 2_000_000
    max_memory_mb: int = Field(default=4000, ge=500)
    max_queued: PositiveInt = 10_000
    max_run_seconds: PositiveFloat = 3600
    min_free_disk_mb: NonNegativeFloat = 500

    express_seconds: PositiveFloat = 2
    drain_seconds: NonNegativeFloat = 5
    retain_days: PositiveFloat | None = None
    retain_mb: PositiveFloat | None = None

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.database_url and not self.storage_url:
            raise ValueError("DRAWBRIDGE_DATABASE_URL needs DRAWBRIDGE_STORAGE_URL, a place for draws that all share")
        if self.workers == 0 and not self.database_url:
            raise ValueError("With no workers, jobs would never run. That suits only a cluster's API process")
        return self


def load_settings(**options: Any) -> Settings:
    """The environment's settings, overridden by the options that are not None."""
    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        faults = (
            "".join(f"DRAWBRIDGE_{name}: ".upper() for name in fault["loc"])
            + fault["msg"].removeprefix("Value error, ")
            for fault in error.errors()
        )
        raise CannotStart(". ".join(faults) + ".") from None
