"""`result.answer`: a family's finding, and then every reason to doubt it. This is the one place that adds those."""

from collections.abc import Sequence

from drawbridge.samplers.families.finding import Finding
from drawbridge.samplers.result import Notice

NO_ANSWER = (
    "There is no answer, because the computation did not settle on one. Do not use the numbers: see the warnings."
)
PRIOR_ONLY = "There is no answer, because the outcomes were ignored. The numbers show only what the priors assume."

DOUBTS = {
    "poor_fit": "the model does not fit the data",
    "intervals_too_narrow": "the data vary more than the model allows, so the intervals are too narrow",
    "prior_decides": "the data say too little, so the default assumptions decide part of it",
    "separation": "the data put no limit on the size of some effects",
    "several_changes": "the model allows for only one change",
    "small_variant": "some variants have too little data",
    "assumed_spread": "totals do not show how much users differ, so that is assumed",
    "no_buyers": "nobody bought anything, so the amounts are assumed",
    "prior_conflict": "the data contradict a prior",
    "multimodal": "several distinct answers suit the data",
    "perfect_fit": "the model fits every row exactly, as when a predictor is made from the outcome",
    "collinear_columns": "the data cannot tell some effects apart",
    "uncentred_slope": "the groups' lines are forced to meet far from the data",
    "doubtful_control": "the control may be the wrong variant",
    "doubtful_labels": "some labels may be spellings of the same thing",
    "missing_data": "rows with missing values were left out",
}
"""For each warning that bears on a finding, gravest first: a clause that completes "Treat this with caution: ..."."""


def write_answer(finding: Finding, warnings: Sequence[Notice]) -> str:
    codes = {warning.code for warning in warnings}
    doubts = [clause for code, clause in DOUBTS.items() if code in codes]
    if not doubts:
        return finding.text
    opening = "Do not rely on this" if "poor_fit" in codes else "Treat this with caution"
    return f"{finding.text} {opening}: {'; '.join(doubts)} (see the warnings)."
