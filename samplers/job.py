"""A job as the user states it. Names and defaults are the same in JSON and in Python.

These models check form and range. `plan.check_job` checks meaning, and alone looks inside `params` and `data`.
"""

from typing import Annotated, Any, Literal, NamedTuple, get_args

from pydantic import BeforeValidator, Field, SkipValidation, ValidationError, ValidationInfo, field_validator

from drawbridge.samplers.errors import InvalidJob, Problem, suggestion
from drawbridge.samplers.validation import Keyword, Listed, Number, Scalar, UserInput, problems, shaped, unbox

MAX_SEED = 2**53 - 1
MAX_CHAINS = 64
MAX_STEPS = 10**9
MAX_TABLES = 1000

Method = Literal["auto", "nuts", "random_walk", "metropolis_hastings", "gibbs", "tempering"]
StartRule = Literal["optimize", "random"]


class MethodTraits(NamedTuple):
    """What the rest of the engine may know of a method. Its kernel is in `methods/registry.py`."""

    settings: tuple[str, ...] = ()
    """The optional settings that it uses. Any other is refused, since it would be ignored."""
    moves_discrete: bool = True
    recentres: bool = False
    """Whether it learns how far to centre each hierarchy."""
    tempers: bool = False
    is_automatic: bool = False
    """Whether it may rewrite the model, choose another method, and try again."""


_NUTS_SETTINGS = ("target_accept", "max_tree_depth")
METHODS: dict[Method, MethodTraits] = {
    "nuts": MethodTraits(_NUTS_SETTINGS, moves_discrete=False, recentres=True),
    "auto": MethodTraits(_NUTS_SETTINGS, recentres=True, is_automatic=True),
    "random_walk": MethodTraits(("step_size", "adapt"), moves_discrete=False),
    "metropolis_hastings": MethodTraits(("proposal",)),
    "gibbs": MethodTraits(),
    "tempering": MethodTraits(_NUTS_SETTINGS, recentres=True, tempers=True),
}


def _is_list_of(kind: type, value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, kind) for item in value)


def _unbox_each(value: Any) -> Any:
    return [unbox(item) for item in value] if isinstance(value, list) else value


def _start_rule(value: Any) -> Any:
    return unbox(value).strip().lower() if isinstance(unbox(value), str) else value


Statements = Annotated[
    str | list[str],
    shaped("a string or an array of strings", lambda value: isinstance(value, str) or _is_list_of(str, value)),
    BeforeValidator(_unbox_each),
]
Data = Annotated[
    dict[str, Any] | list[dict[str, Any]],
    SkipValidation,
    shaped(
        "an object of named values, or an array of row objects",
        lambda value: isinstance(value, dict) or _is_list_of(dict, value),
    ),
]
CallbackUrl = Annotated[str, Field(min_length=1, max_length=2000), Scalar]
TableIds = Annotated[list[Annotated[str, Field(max_length=100)]], Field(max_length=MAX_TABLES), Listed]
Init = Annotated[
    StartRule | dict[str, Any] | list[dict[str, Any]],
    shaped(
        "'optimize', 'random', an object of values, or an array with one such object per chain",
        lambda value: value in get_args(StartRule) or isinstance(value, dict) or _is_list_of(dict, value),
    ),
    BeforeValidator(_start_rule),
]


class Target(UserInput):
    """What to sample."""

    family: Annotated[str, Field(max_length=100), Keyword]
    """A name from the registry, in any letter case."""
    params: dict[str, Any] = Field(default_factory=dict)
    """The family's parameters."""
    size: Annotated[int, Field(ge=1, le=MAX_STEPS), Number] | None = None
    """For a distribution: that many independent copies."""
    data: Data | None = None
    """An object of numbers, strings, booleans and nested arrays, or an array of row objects."""
    table: TableIds | None = None
    """The id of a stored table, or several whose rows are stacked. `data` may add further values."""
    model: Statements | None = None
    """For the family `custom`: the model's statements."""
    derive: Statements | None = None
    """Further `name = expression` statements."""


class SamplerSettings(UserInput):
    """How to sample. The defaults suit most jobs."""

    method: Annotated[Method, Keyword] = "auto"
    """`auto` chooses, tunes and checks a sampler for the target."""
    chains: Annotated[int, Field(ge=1, le=MAX_CHAINS), Number] = 4
    """Independent chains, each from its own start."""
    draws: Annotated[int, Field(ge=1, le=MAX_STEPS), Number] | None = None
    """Kept per chain. When absent, the chains start at 1,000 and are extended until they converge, up to a cap."""
    min_ess: Annotated[float, Field(gt=0, le=MAX_STEPS), Number] | None = None
    """The bulk and tail effective sample size that `converged` asks for. By default 100 per chain."""
    warmup: Annotated[int, Field(ge=0, le=MAX_STEPS), Number] | None = None
    """Steps per chain that tune the sampler and are not kept. The default suits the method."""
    thin: Annotated[int, Field(ge=1, le=10**6), Number] = 1
    """Steps per kept draw."""
    init: Init = "optimize"
    """Where chains start: each climbs from its own dispersed point, stays at that point, or takes the given values."""
    step_size: Annotated[float, Field(gt=0), Number] | None = None
    """`random_walk`: the proposal's standard deviation on the unconstrained scale."""
    adapt: Annotated[Literal["covariance", "none", "acceptance_band"], Keyword] | None = None
    """`random_walk`: how warm-up tunes the proposal. By default `covariance`, or `none` if `step_size` is given."""
    proposal: dict[str, Annotated[str, Scalar]] | None = None
    """`metropolis_hastings`: for each variable, a distribution over the current state: `lognormal(log(x), 0.5)`."""
    target_accept: Annotated[float, Field(gt=0, lt=1), Number] | None = None
    """NUTS: the acceptance statistic that the step size is tuned to. Higher is slower and diverges less."""
    max_tree_depth: Annotated[int, Field(ge=1, le=20), Number] | None = None
    """NUTS: a transition takes at most 2 to this power of gradients."""

    @property
    def traits(self) -> MethodTraits:
        return METHODS[self.method]

    @field_validator("method", mode="before")
    @classmethod
    def _offer_nearest_method(cls, given: Any) -> Any:
        name, methods = unbox(given), get_args(Method)
        if isinstance(name, str) and name.strip().lower() not in methods:
            advice = suggestion(name, methods)
            raise ValueError(f"'{name[:100]}' is unknown.{advice} The methods are {', '.join(methods)}")
        return given

    @field_validator(*{setting for traits in METHODS.values() for setting in traits.settings})
    @classmethod
    def _suits_method(cls, value: Any, info: ValidationInfo) -> Any:
        method = info.data.get("method")
        users = [name for name, traits in METHODS.items() if info.field_name in traits.settings]
        if method is not None and method not in users:
            raise ValueError(f"the method '{method}' does not use it. Remove it, or set method to '{users[0]}'")
        return value

    @field_validator("init")
    @classmethod
    def _one_start_per_chain(cls, init: Any, info: ValidationInfo) -> Any:
        chains = info.data.get("chains")
        if isinstance(init, list) and chains not in (None, len(init)):
            raise ValueError(f"the array has length {len(init)}, but chains is {chains}. Give one object per chain")
        return init


class Job(UserInput):
    """A target, and how to sample and report it."""

    target: Target
    sampler: SamplerSettings = Field(default_factory=SamplerSettings)
    by: Annotated[str, Field(min_length=1, max_length=1000), Scalar] | None = None
    """A column. The job is then a batch, with one fit for each of the column's labels."""
    seed: Annotated[int, Field(ge=0, le=MAX_SEED), Number] | None = None
    """The same job and seed give the same draws. When absent, one is drawn and returned."""
    keep: Annotated[list[str], Listed] | None = None
    """Variables to report. By default, parameters and derived quantities other than large intermediates."""
    loo: Annotated[bool, Scalar] = False
    """Whether to add PSIS leave-one-out cross-validation to the result."""
    prior_only: Annotated[bool, Scalar] = False
    """Whether to ignore the outcomes' values, so that the draws, and predictions from them, show the priors."""
    timeout: Annotated[float, Field(gt=0), Number] | None = None
    """Seconds. At the deadline the job ends with the draws that it has and the warning `deadline`."""
    label: Annotated[str, Field(max_length=1000), Scalar] | None = None
    """Free text, returned with the job."""
    callback_url: CallbackUrl | None = None
    """Gets the job without its result, as a signed POST, when it ends. The server's operator must allow its host."""


def parse_job(document: Any, *, is_served: bool = False) -> Job:
    """Read a job from parsed JSON. Some keys are refused unless a server will act on them. Raises `InvalidJob`."""
    try:
        job = Job.model_validate(document)
    except ValidationError as error:
        raise InvalidJob(*problems(error.errors(include_url=False), Job)) from None
    for pointer, value in {"/target/table": job.target.table, "/by": job.by, "/callback_url": job.callback_url}.items():
        if value and not is_served:
            key = pointer.rpartition("/")[2]
            raise InvalidJob(Problem(pointer, f"'{key}' needs a server. Send the job to one, with Client or --url."))
    return job
