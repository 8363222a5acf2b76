"""The parameter that a rewrite puts in another's place."""

from drawbridge.samplers.compiler.graph import Node, constant
from drawbridge.samplers.distributions.continuous import Normal
from drawbridge.samplers.language.model import Parameter, Term


def normal_in_place_of(old: Parameter, node: Node, sd: Node | None = None) -> Parameter:
    """It has the name and the statement of `old`, and a normal prior around 0, by default the standard one."""
    normal = Normal(mean=constant(0), sd=constant(1) if sd is None else sd)
    prior = Term("prior", old.name, old.prior.place, node.shape, normal.log_density(node), (), None, normal, node)
    return Parameter(
        old.name, node, old.labels if node.shape else (), normal.support, normal, prior, is_normalised=True
    )
