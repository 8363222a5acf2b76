"""A regression's outline: its columns by kind, and what each coefficient means on its link's scale."""

from collections.abc import Iterator, Sequence

from drawbridge.samplers.families.formula.design import ColumnBlock
from drawbridge.samplers.families.formula.factors import named_as_categories, short_name
from drawbridge.samplers.families.formula.inputs import Total
from drawbridge.samplers.families.formula.predictor import Predictor
from drawbridge.samplers.families.outline import Outline, PictureKind, PredictorKind
from drawbridge.samplers.families.responses.answer import Wording
from drawbridge.samplers.families.responses.links import IDENTITY, LOG
from drawbridge.samplers.language.syntax import Call, Name

_LOGARITHMS = ("log", "log2", "log10", "np.log")
_OWN_PARAMETERS = {
    "sigma": "How far single rows typically lie from their fitted value.",
    "df": "How heavy the tails are. Under 10 means that there are outliers.",
    "shape": "The larger it is, the less single rows vary around their mean.",
    "precision": "The larger it is, the less single rows vary around their mean.",
    "dispersion": "The smaller it is, the more the counts vary beyond pure chance.",
    "p_zero": "The chance that a row is a sure 0.",
    "cutpoints": "The thresholds between neighbouring ratings, on the coefficients' scale.",
}


def outline_of(
    name: str, predictors: Sequence[tuple[Predictor, Wording]], parameters: Sequence[str], picture: PictureKind
) -> Outline:
    """The first predictor is the outcome's own. All must be declared."""
    main, wording = predictors[0]
    offset = _offset(main) if picture == "curve" and wording.link in (LOG, IDENTITY) else None
    meanings = {each: _OWN_PARAMETERS[each] for each in parameters if each in _OWN_PARAMETERS}
    kinds: dict[str, PredictorKind] = {}
    for predictor, own in predictors:
        meanings |= _meanings(predictor, own)
        for column, kind in _kinds(predictor, with_offsets=predictor is not main or offset is None):
            kinds.setdefault(column, kind)
    return Outline(picture, meanings, name, predictors=kinds, offset=offset, has_log_link=wording.link is LOG)


def _offset(predictor: Predictor) -> str | None:
    side = predictor.side
    starts = {factor.expression.start for factor in side.terms.offsets}
    totals = (each for each in predictor.setting.template.inputs if isinstance(each, Total))
    own = (each for each in totals if each.text == side.formula.place.text and each.spans[0][0] in starts)
    return next((each.symbol for each in own), None)


def _kinds(predictor: Predictor, with_offsets: bool) -> Iterator[tuple[str, PredictorKind]]:
    """Columns come as they were written, but those of groups and offsets last, since few questions are about them."""
    side, terms = predictor.side, predictor.side.terms
    labels = named_as_categories(side.expressions) | set(side.columns_of(each.expression for each in terms.strata))
    effects = [each for own in (terms, *(g.effects for g in terms.groups)) for term in own.terms for each in term]
    effects += [*terms.strata, *(each for smooth in terms.smooths for each in smooth.factors)]
    effects.sort(key=lambda factor: factor.expression.start)
    for factor in [*effects, *terms.offsets * with_offsets]:
        written = factor.expression
        calls = [each for each in written.walk() if isinstance(each, Call)]
        for name in side.columns_of([written]):
            if name in labels or (isinstance(written, Name) and side.reader.levels(factor)):
                yield name, "labels"
            elif side.reader.rows.holds_text(name):
                yield name, "dates" if any(each.function == "as.numeric" for each in calls) else "labels"
            else:
                is_logged = any(
                    each.function in _LOGARITHMS and getattr(each.children[0], "name", None) == name for each in calls
                )
                yield name, "logarithmic" if is_logged else "numbers"
    for name in side.columns_of(factor.expression for group in terms.groups for factor in group.by):
        yield name, "groups"


def _meanings(predictor: Predictor, wording: Wording) -> dict[str, str]:
    fixed, setting = predictor.fixed, predictor.setting
    scale = "" if wording.link is IDENTITY else f", on the {wording.link.name} scale"
    subject = f"{wording.subject}{scale}"
    # A categorical outcome's coefficients are reported together, labelled by its levels.
    shared = "the log odds of each outcome against the first" if setting.category else subject
    found = {}
    if fixed.intercept and fixed.intercept.name != "cutpoints":
        where = ", where every number is 0 and every category at its reference level" * bool(fixed.coefficients)
        found["Intercept" if setting.category else fixed.intercept.name] = _sentence(f"{shared}{where}")
    for block, symbol in zip(fixed.design.blocks, fixed.coefficients, strict=True):
        found[block.name if setting.category else symbol.name] = _coefficient(predictor, block, shared)
    for group in predictor.groups:
        for effect, sd in zip(group.effect_names, group.sds, strict=True):
            what = subject if effect == "Intercept" else f"the effect of `{effect}`"
            found[sd.name] = f"How much the groups of `{group.name}` typically differ in {what}."
            found[sd.name.removesuffix("_sd")] = f"How far each `{group.name}` lies from the typical one in {what}."
            for other in group.effect_names:
                found[f"{sd.name.removesuffix('_sd')}_{other}_cor"] = (
                    f"How `{effect}` and `{other}` go together across the groups of `{group.name}`, from -1 to 1."
                )
    for smooth in predictor.smooths:
        found[f"{setting.prefix}{smooth.name}_sd"] = "How much the curve bends. It is near 0 for a straight line."
    return found


def _coefficient(predictor: Predictor, block: ColumnBlock, subject: str) -> str:
    design, side = predictor.fixed.design, predictor.side
    reads = {each: set(side.columns_of(factor.expression for factor in each.term)) for each in design.blocks}
    own, name = reads[block], f"`{block.name}`"
    numeric = [each for each in block.term if each not in design.levels]
    if numeric and any(own == set(side.columns_of(f.expression for f in s.term.factors)) for s in predictor.smooths):
        return "The straight part of a curve. It means little alone, so read the curve in the picture."
    is_curved = sum(len(each.labels or "1") for each in design.blocks if reads[each] == own) > 1
    if len(block.term) == 1 and numeric and is_curved:
        return "One part of a curve. It means little alone, so read the curve in the picture."
    if len(block.term) > 1 and (block.contrasted or len(numeric) > 1):
        parts = " and ".join(f"`{short_name(each)}`" for each in block.term)
        return f"What {parts} do together, beyond their separate effects, to {subject}."
    others = sorted({column for each in reads.values() if own < each for column in each - own})
    where = f", where {' and '.join(f'`{each}`' for each in others)} is 0 or at its reference level" * bool(others)
    if numeric:
        within = ", within each level" * (len(block.term) > 1)
        return f"The change in {subject}, for each 1 more `{numeric[0].text}`{within}{where}."
    if block.contrasted:
        return f"The difference in {subject}, from {name} being {design.levels[block.term[0]][0]}{where}."
    return _sentence(f"{subject}, for each {name}{where}")


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."
