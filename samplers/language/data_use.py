"""Guards against data that is not used as it was meant, above all a misspelt column that would become a parameter."""

from collections.abc import Collection

from drawbridge.samplers.errors import InvalidJob, Problem
from drawbridge.samplers.language.model import Model, Parameter, Term
from drawbridge.samplers.language.source import Fault, excerpt
from drawbridge.samplers.result import Notice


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


def doubtful_labels(parameter: Parameter) -> list[Notice]:
    """A warning for labels that were probably not meant as groups of their own."""
    for labels in filter(None, parameter.labels):
        seen: dict[str, str] = {}
        for label in labels:
            earlier = seen.setdefault(label.casefold().removesuffix(".0"), label)
            if earlier != label:
                doubt = f"both '{excerpt(earlier)}' and '{excerpt(label)}'. If they are one group, spell them alike"
            elif not label:
                doubt = "the empty label. If those rows have no group, drop them"
            else:
                continue
            return [Notice("doubtful_labels", f"'{parameter.name}' has an element for {doubt}.")]
    return []


def check_data_use(model: Model, used: Collection[str]) -> list[Notice]:
    table = model.program.table
    unused = [name for name in table if name not in used and table.is_as_sent]
    for parameter in model.parameters:
        for name in unused:
            if not nearly_equal(parameter.name, name):
                continue
            if parameter.name in table:
                if table.alternate(parameter.name, name):
                    detail = f"'{parameter.name}' is missing in some rows, and others have '{name}'. Mend the spelling."
                    raise InvalidJob(Problem(table.pointer, detail))
            elif table.is_array(name) or not model.likelihood:  # A single number is most often a size: K beside k.
                raise parameter.prior.place.error(
                    Fault(
                        f"'{parameter.name}' would be a parameter, but the data column '{name}' has almost that name "
                        "and is not used. Mend the spelling, or else rename the parameter or drop the column"
                    )
                )
    listed = excerpt(", ".join(f"'{name}'" for name in unused[:50]), 300)
    if any(map(table.is_array, unused)) and not any(map(table.is_array, used)):
        detail = f"The model uses none of the data arrays that were sent: {listed}. Check the names in its statements."
        raise InvalidJob(Problem(table.pointer, detail))
    if not unused:
        return []
    outcome = "" if model.likelihood else " Nothing is observed, so these are draws from the prior."
    message = f"The model does not use {listed}.{outcome} If it should, check the names in its statements."
    return [Notice("unused_data", message)]
