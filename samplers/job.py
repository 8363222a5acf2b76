"""A job as the user states it. Names and defaults are the same in JSON and in Python."""

from typing import Any, Literal

from pydantic import BaseModel, Field

Method = Literal["auto", "nuts", "random_walk", "metropolis_hastings", "gibbs", "tempering"]


class Target(BaseModel):
    family: str
    params: dict[str, Any] = Field(default_factory=dict)
    size: int | None = None
    data: dict[str, Any] | list[dict[str, Any]] | None = None
    model: str | list[str] | None = None
    derive: str | list[str] | None = None


class SamplerSettings(BaseModel):
    method: Method = "auto"
    chains: int = 4
    draws: int | None = None
    min_ess: float | None = None
    warmup: int | None = None
    thin: int = 1
    init: Literal["optimize", "random"] | dict[str, Any] | list[dict[str, Any]] = "optimize"
    step_size: float | None = None
    adapt: Literal["covariance", "none", "acceptance_band"] | None = None
    proposal: dict[str, str] | None = None
    target_accept: float | None = None
    max_tree_depth: int | None = None


class Job(BaseModel):
    target: Target
    sampler: SamplerSettings = Field(default_factory=SamplerSettings)
    seed: int | None = None
    keep: list[str] | None = None
    loo: bool = False
    timeout: float | None = None
    label: str | None = None
