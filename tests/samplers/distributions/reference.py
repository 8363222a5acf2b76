"""Writes docs/distributions.md from the registry: python -m tests.samplers.distributions.reference"""

import json
from pathlib import Path

from drawbridge.samplers.distributions.distribution import DISTRIBUTIONS, Distribution, Inner
from drawbridge.samplers.families.distribution_families import GAUSSIAN_MIXTURE
from drawbridge.samplers.families.registry import FAMILIES
from drawbridge.samplers.language.calls import signature

PAGE = Path(__file__).parents[3] / "docs" / "distributions.md"

INTRODUCTION = """\
<!-- Generated from the registry: python -m tests.samplers.distributions.reference -->
# Distributions

Each distribution serves as a prior, as a likelihood, and inside `logpdf` and `random` in the
[model language](language.md). Each is also a family of its own, whose variable is `x`:

```json
{"target": {"family": "gamma", "params": {"shape": 2, "scale": 4, "upper": 20}, "size": 3}}
```

- Arguments go by position or by name. A name in square brackets is an alternative to the argument before it, and goes
  by name only: `gamma(2, scale=4)`.
- Arguments broadcast as in NumPy. A vector or matrix argument uses its last one or two axes for one draw.
- Densities include their normalising constants.
- A distribution of single numbers also has `logcdf`, `logsf` and `quantile`, and takes the
  [modifiers](language.md#modifiers) for truncation and censoring. `flat` takes bounds, but has no tails and no
  random draws.
"""
GROUPS = {
    "continuous": "Real and bounded",
    "positive": "Positive",
    "discrete": "Discrete",
    "multivariate": "Vectors and matrices",
    "composite": "Made from another distribution",
}


def argument_text(entry: type[Distribution]) -> str:
    return "<br>".join(
        f"`{form}`: {'a distribution' if isinstance(slot, Inner) else domain.description}"
        for slot in entry.slots
        for form, domain in slot.forms.items()
    )


def page() -> str:
    tables = {group: [] for group in GROUPS}
    for name, entry in DISTRIBUTIONS.items():
        cells = [f"`{signature(entry)}`", FAMILIES[name].summary, argument_text(entry), FAMILIES[name].support]
        module = entry.__module__.rpartition(".")[2]
        tables["positive" if module == "piecewise_hazard" else module].append(f"| {' | '.join(cells)} |\n")
    sections = [
        f"## {GROUPS[group]}\n\n| Distribution | What it is | Arguments | Values |\n|---|---|---|---|\n{''.join(rows)}"
        for group, rows in tables.items()
    ]
    params = "".join(f"| `{param.name}` | {param.description} |\n" for param in GAUSSIAN_MIXTURE.params)
    mixture = (
        f"## `{GAUSSIAN_MIXTURE.name}`\n\n{GAUSSIAN_MIXTURE.summary} It is a family only: in a model, write `mixture`."
        f"\n\n| Key of `params` | Meaning |\n|---|---|\n{params}"
        f"\n```json\n{json.dumps(GAUSSIAN_MIXTURE.example)}\n```\n"
    )
    return "\n".join([INTRODUCTION, *sections, mixture])


if __name__ == "__main__":
    PAGE.write_text(page())
