"""Which update each parameter gets in a Gibbs sweep."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler.graph import Node, inputs_of, substitute
from drawbridge.samplers.compiler.indexing import broadcast_to
from drawbridge.samplers.language.model import Parameter, Term
from drawbridge.samplers.posterior.conditionals.conjugate import conjugate_draw
from drawbridge.samplers.posterior.conditionals.gaussian import GaussianBlock
from drawbridge.samplers.posterior.conditionals.local import Conditional, conditional
from drawbridge.samplers.posterior.space import Block, Space

SMALL_BLOCK = 16
"""Normal parameters of up to this many elements are drawn together wherever they share a term."""
LARGE_BLOCK = 128
"""Up to this size a block pays for itself, if its elements would otherwise be confounded."""
LARGEST_BLOCK = 1024
MOST_COLOURS = 8


@dataclass
class BlockDraws:
    """New coordinates for some blocks, drawn one after the other, over the space's inputs as they were before."""

    coordinates: dict[Block, Node] = field(default_factory=dict)

    def add(self, drawn: Mapping[Block, Node]) -> None:
        """These come next, and are drawn together."""
        earlier = {block.coordinates: node for block, node in self.coordinates.items()}
        for block, node in zip(drawn, substitute(list(drawn.values()), earlier), strict=True):
            self.coordinates[block] = broadcast_to(node, block.coordinates.shape)


class Scheme:
    """A sweep takes `exact`, then each of `numerical`, then `forward`."""

    def __init__(self, space: Space, log_density: Node, blocks: Sequence[Block]) -> None:
        """If any of `blocks` is continuous, `log_density` must be the posterior itself, and not a tempered one."""
        self._space, self._log_density = space, log_density
        self._blocks = {block.parameter.node: block for block in space.blocks}
        self._terms: dict[Node, list[Term]] = {node: [] for node in self._blocks}
        for term in space.model.terms:
            roots = [term.log_density, term.guard, *([] if term.value is None else [term.value])]
            for node in inputs_of([*roots, *(term.distribution.given.values() if term.distribution else ())]):
                self._terms[node].append(term)
        self.exact, self.forward = BlockDraws(), BlockDraws()
        self.families: dict[Parameter, str] = {}
        """The distribution that each parameter in `exact` is drawn from."""
        self.joint: list[Sequence[Parameter]] = []
        """The groups of them that are drawn together."""

        self._add_forward(blocks)
        rest = [block for block in blocks if block not in self.forward.coordinates and block.coordinates.size]
        plain = [block for block in rest if _is_plain(block)]
        for gaussian in self._gaussian_blocks([block.parameter for block in plain if block.is_identity]):
            self._add_gaussian(gaussian)
        for parameter in (block.parameter for block in plain):
            if conjugate := conjugate_draw(parameter, self._children(parameter)):
                self._add_exact({parameter.node: conjugate.coordinates}, conjugate.family)
        self.numerical: list[Conditional] = [
            conditional(block, log_density) for block in rest if block not in self.exact.coordinates
        ]
        """To be enumerated or slice sampled."""

    def _children(self, parameter: Parameter) -> list[Term]:
        return [term for term in self._terms[parameter.node] if term is not parameter.prior]

    def _add_forward(self, candidates: Collection[Block]) -> None:
        """Parameters with nothing but one another downstream have their prior as their joint full conditional."""
        draws: dict[Block, Node] = {}
        free: set[Term] = set()
        for block in reversed(self._space.blocks):
            parameter = block.parameter
            if block not in candidates or not block.coordinates.size or not free.issuperset(self._children(parameter)):
                continue
            # A child's demand on its arguments is evidence too: it would reject some of these draws.
            if any(parameter.node in inputs_of(_demands(term, parameter)) for term in self._children(parameter)):
                continue
            if (draw := self._prior_draw(block)) is not None:
                draws[block] = draw
                free.add(parameter.prior)
        for block, draw in reversed(draws.items()):
            self.forward.add({block: draw})

    def _prior_draw(self, block: Block) -> Node | None:
        if _is_plain(block) and (conjugate := conjugate_draw(block.parameter, [])):
            return self._space.lower([conjugate.coordinates])[0]
        return self._space.prior_draw(block)

    def _add_exact(self, drawn: Mapping[Node, Node], family: str) -> None:
        """A conditional with no finite mass has no draw, and its coordinates stay."""
        blocks = [self._blocks[node] for node in drawn]
        lowered = zip(blocks, self._space.lower(list(drawn.values())), strict=True)
        self.exact.add({block: ew.where(ew.is_finite(new), new, block.coordinates) for block, new in lowered})
        self.families |= {block.parameter: family for block in blocks}

    def _gaussian(self, parameters: Sequence[Parameter]) -> GaussianBlock | None:
        terms = dict.fromkeys(term for parameter in parameters for term in self._terms[parameter.node])
        return GaussianBlock.prove(parameters, list(terms))

    def _gaussian_blocks(self, parameters: Sequence[Parameter]) -> list[GaussianBlock]:
        blocks: list[GaussianBlock] = []
        for parameter in sorted(parameters, key=lambda each: each.node.size):
            if (block := self._gaussian([parameter])) is None:
                continue
            for other in list(blocks):
                if self._belong_together(other, block) and (
                    both := self._gaussian([*other.parameters, *block.parameters])
                ):
                    blocks.remove(other)
                    block = both
            blocks.append(block)
        return blocks

    def _belong_together(self, first: GaussianBlock, second: GaussianBlock) -> bool:
        """Group effects gain little from being drawn with their mean, and much with an intercept that they add to."""
        small, large = sorted((first, second), key=lambda block: block.size)
        shared = set.intersection(
            *({term for each in block.parameters for term in self._terms[each.node]} for block in (small, large))
        )
        if large.size > SMALL_BLOCK and large.is_diagonal:
            shared -= {parameter.prior for parameter in large.parameters}
            return bool(shared) and small.size <= SMALL_BLOCK and small.size + large.size <= LARGE_BLOCK
        return bool(shared) and small.size + large.size <= LARGE_BLOCK

    def _add_gaussian(self, gaussian: GaussianBlock) -> None:
        if gaussian.is_diagonal:
            return self._add_exact(gaussian.independent_draw(), "normal")
        if gaussian.size > LARGE_BLOCK:
            block = self._blocks[gaussian.parameters[0].node]
            colours = conditional(block, self._log_density).colours.reshape(block.coordinates.shape)
            if colours.max() < MOST_COLOURS:
                for colour in np.unique(colours):
                    self._add_exact(gaussian.independent_draw((colours == colour).astype(float)), "normal")
                return None
        if gaussian.size <= LARGEST_BLOCK:
            self._add_exact(gaussian.joint_draw(), "normal")
            if len(gaussian.parameters) > 1:
                self.joint.append(gaussian.parameters)
        return None


def _is_plain(block: Block) -> bool:
    """Whether it is continuous, with just the support that its prior's family gives it."""
    parameter = block.parameter
    return not (
        parameter.is_discrete or block.is_narrowed or block.centring or parameter.domain.structure == "ascending"
    )


def _demands(term: Term, parent: Parameter) -> list[Node]:
    """The conditions on a term's arguments, less the one that a discrete parent be whole."""
    given = ew.equal(ew.floor(parent.node), parent.node) if parent.is_discrete else None
    conditions = term.distribution.conditions() if term.distribution else []
    return [condition.holds for condition in conditions if condition.holds is not given]
