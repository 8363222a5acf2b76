"""Guards against a misspelt column, which would quietly turn an observation into a parameter."""

from collections.abc import Collection

from samplers.errors import InvalidJob, Problem
from samplers.language.model import Model, Term
from samplers.language.source import Fault, excerpt
from samplers.result import Notice


def nearly_equal(a: str, b: str) -> bool:
    """Equal but for letter case or, from four characters up, one wrong, extra or swapped character."""
    a, b = sorted((a.casefold(), b.casefold()), key=len)
    if a == b:
        return True
    if len(b) < 4 or len(b) - len(a) > 1:
        return False
    at = next((at for at, pair in enumerate(zip(a, b, strict=False)) if pair[0] != pair[1]), len(a))
    if len(a) < len(b):
        return a[at:] == b[at + 1 :]
    return a[at + 1 :] == b[at + 1 :] or (a[at : at + 2] == b[at : at + 2][::-1] and a[at + 2 :] == b[at + 2 :])


def idle_statement(term: Term) -> list[Notice]:
    """A warning for an observed statement that cannot move the posterior."""
    if 0 in term.shape:
        return [Notice("missing_data", f"'{term.name}' has no rows, so {term.place} adds nothing to the model.")]
    if term.log_density.value is None or term.conditions:
        return []
    message = (
        f"'{term.name}' is data, and its distribution has no parameter, so {term.place} adds nothing to the model. "
        "If it should be a parameter, rename it or the column."
    )
    return [Notice("unused_data", message)]


def check_data_use(model: Model, used: Collection[str]) -> list[Notice]:
    table = model.program.table
    unused = [name for name in table if name not in used]
    for parameter in model.parameters:
        for name in unused:
            # An unused single number is most often a size, such as K beside a parameter k.
            if nearly_equal(parameter.name, name) and (table.is_array(name) or not model.likelihood):
                if parameter.name in table:
                    detail = f"'{parameter.name}' is missing in some rows, and others have '{name}'. Mend the spelling."
                    raise InvalidJob(Problem(table.pointer, detail))
                raise parameter.prior.place.error(
                    Fault(
                        f"'{parameter.name}' would be a parameter, but the data column '{name}' has almost that name "
                        "and is not used. Mend the spelling, or else rename the parameter or drop the column",
                        0,
                    )
                )
    listed = excerpt(", ".join(f"'{name}'" for name in unused[:50]), 300)
    if any(map(table.is_array, unused)) and not any(map(table.is_array, used)):
        detail = f"The model uses none of the data arrays that were sent: {listed}. Check the names in its statements."
        raise InvalidJob(Problem(table.pointer, detail))
    if not unused:
        return []
    return [Notice("unused_data", f"The model does not use {listed}. If it should, check the names in its statements.")]
