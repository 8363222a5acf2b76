"""Coverage-guided fuzzing of the parser and checker: whatever the text and data, a job is accepted or cleanly refused.

    python -m tests.samplers.language.fuzz -max_total_time=600

It needs atheris, and takes libFuzzer's options. Each distinct crash is printed once, with its job.
"""

import json
import sys
import traceback
import warnings

from drawbridge.samplers.distributions.distribution import DISTRIBUTIONS, Inner
from drawbridge.samplers.errors import InvalidJob
from drawbridge.samplers.job import parse_job
from drawbridge.samplers.language.calls import MODIFIERS
from drawbridge.samplers.language.functions import ELEMENTWISE, FUNCTIONS
from drawbridge.samplers.plan import check_job
from drawbridge.samplers.posterior.space import Space

DATA = {
    "y": [0.5, 1.5, 2.0],
    "k": [0, 2, 1],
    "g": ["u", "v", "u"],
    "gaps": [1.0, None, 2.0],
    "flag": [True, False, True],
    "M": [[2, 0.5, 0], [0.5, 1, 0], [0, 0, 1]],
    "holes": [[1, None, 0], [0.5, 1, 0]],
    "n": 3,
    "one": [2],
    "none": [],
    "nothing": None,
    "word": "u",
    "odd": [[1], 2, {"a": 1}],
}
PREAMBLE = [
    "y ~ normal(s, 1)",
    "s ~ half_normal(1)",
    "v[3] ~ normal(0, 1)",
    "a[g] ~ normal(0, 1)",
    "z ~ bernoulli(0.5)",
]
NUMBERS = ["0", "1", "2", "3", "-1", "0.5", "1e9", "1e400", "inf", "[0.5, 0.5]", "[]", '"u"', "true", "None"]
ATOMS = [*NUMBERS, *DATA, "s", "v", "a", "z", "concat(g, word)", "[g, g]", "t", "t - 1", "h", "h[t - 1]", "p", "q"]
OPERATORS = ["+", "-", "*", "/", "^", "@", "<", "==", "and", "or"]


class Writer:
    """Model text that mostly parses, with each choice taken from the next byte."""

    def __init__(self, choices):
        self.choices = iter(choices)

    def pick(self, options):
        return options[next(self.choices, 0) % len(options)]

    def several(self, write, depth, counts=(1, 2, 1, 3, 0)):
        return ", ".join(write(depth) for _ in range(self.pick(counts)))

    def expression(self, depth=3):
        kind = self.pick(range(10)) if depth else 0
        depth -= 1
        if kind < 4:
            return self.pick(ATOMS)
        if kind == 4:
            return f"({self.expression(depth)} {self.pick(OPERATORS)} {self.expression(depth)})"
        if kind == 5:
            return f"{self.expression(depth)}[{self.several(self.subscript, depth)}]"
        if kind == 6:
            return f"[{self.several(self.expression, depth)}]"
        if kind == 7:
            return self.pick(["random({})", "logpdf({}, {})", "logcdf({}, {})", "logsf({}, {})"]).format(
                self.distribution(depth), self.expression(depth)
            )
        name = self.pick(list(FUNCTIONS))
        counts = (ELEMENTWISE[name][1],) if name in ELEMENTWISE else (1, 2, 1, 3, 0)
        axis = self.pick(["", "", ", axis=0", ", axis=-1"])
        return f"{name}({self.several(self.expression, depth, counts)}{axis})"

    def subscript(self, depth):
        return self.pick(["{}", "{}", ":", "{}:", ":{}", "{}:{}", "::{}"]).format(
            self.expression(depth), self.expression(depth)
        )

    def distribution(self, depth):
        entry = self.pick(list(DISTRIBUTIONS.values()))
        arguments = [
            f"{self.pick(list(slot.forms))}="
            + (
                str(slot.example)
                if self.pick([True, False])
                else (self.distribution if isinstance(slot, Inner) else self.expression)(depth)
            )
            for slot in entry.slots
        ]
        arguments += [f"{self.pick(MODIFIERS)}={self.expression(0)}" for _ in range(self.pick([0, 0, 1, 2]))]
        return f"{entry.name}({', '.join(arguments)})"

    def statement(self):
        name, kind = self.pick(["p", "q", "h", "gaps", "k", "holes"]), self.pick(range(8))
        if kind < 3:
            left = [name, f"{name}[{self.several(self.subscript, 1)}]", self.expression(2)][kind]
            return f"{left} ~ {self.distribution(2)}"
        if kind < 6:
            return f"{[name, 'q', f'h[{self.subscript(0)}]'][kind - 3]} = {self.expression()}"
        if kind == 6:
            return f"target += {self.expression()}"
        steps = self.pick(["1, 3", "1, 3", self.several(self.expression, 0)])
        row = self.pick(["t", self.subscript(1)])
        return f"h[0] = {self.expression(1)}; h[{row}] = {self.expression()} for t in range({steps})"

    def model(self, raw):
        if self.pick(range(8)) == 7:
            return [*PREAMBLE, raw[1:].decode(errors="replace")]
        return [*PREAMBLE, *(self.statement() for _ in range(self.pick([1, 1, 2, 3])))]


def check(model):
    """Raises if the job is neither refused cleanly nor lowered to a posterior."""
    with warnings.catch_warnings(action="error"):
        try:
            plan = check_job(parse_job({"target": {"family": "custom", "model": model, "data": DATA}}))
        except InvalidJob:
            return
        space = Space(plan.model)
        assert (space.log_prior + space.log_likelihood).shape == ()
        space.lower(plan.nodes)


def main():
    import atheris

    crashes = set()

    def run(raw):
        model = Writer(raw).model(raw)
        try:
            check(model)
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)[-3:]
            if (key := (type(error), *(frame.name for frame in frames))) not in crashes:
                crashes.add(key)
                print(
                    "CRASH",
                    json.dumps(model[len(PREAMBLE) :]),
                    repr(error),
                    *traceback.format_list(frames),
                    sep="\n",
                    flush=True,
                )

    for name, module in list(sys.modules.items()):
        if name.startswith(("drawbridge.", __name__)):
            for owner in (module, *(each for each in vars(module).values() if isinstance(each, type))):
                for function in vars(owner).values():
                    if hasattr(function, "__code__") and function.__module__ == name:
                        atheris.instrument_func(function)
    atheris.Setup(sys.argv, run)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
