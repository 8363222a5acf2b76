"""Ready-made models: short templates that write statements in the model language. None has sampling code.

regression, ab_test, survival, dose_response, change_point, meta_analysis     the families
responses, formula/                  a regression's left side, and its right side
rows, roles                          the user's table, read and checked in the user's own terms
script, template, priors             the statements and columns that a family writes
"""

from samplers.registry.models.ab_test import AB_TEST
from samplers.registry.models.change_point import CHANGE_POINT
from samplers.registry.models.dose_response import DOSE_RESPONSE
from samplers.registry.models.meta_analysis import META_ANALYSIS
from samplers.registry.models.regression import REGRESSION
from samplers.registry.models.survival import SURVIVAL

MODEL_FAMILIES = (REGRESSION, AB_TEST, SURVIVAL, DOSE_RESPONSE, CHANGE_POINT, META_ANALYSIS)
