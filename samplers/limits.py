"""Limits on a model, each well above real use. A job past one is refused before anything large is allocated."""

MAX_MODEL_CHARACTERS = 200_000
MAX_STATEMENTS = 1_000
MAX_NESTING = 60
"""Brackets, calls and operators inside one another, in one statement."""
MAX_DATA_NAMES = 10_000
"""Columns and other named values."""
MAX_AXES = 8
MAX_ARRAY_ELEMENTS = 30_000_000
"""In any one array that a model computes."""
MAX_DATA_ELEMENTS = 250_000_000
"""In one array that is given, such as a design matrix, which is then half of a slot's usual memory."""
MAX_OPERATIONS = 50_000
"""Array operations in the whole model, with each density written out."""
MAX_TOTAL_ELEMENTS = 1_000_000_000
"""Over all intermediates."""
MAX_FOLDED_ELEMENTS = 150_000_000
"""Over all intermediates of data alone, which are computed while checking."""
MAX_RECURRENCE_STEPS = 5_000_000
"""In the range of one recurrence. Each chain holds all its rows and their gradients."""
MAX_FOLDED_STEPS = 2_000_000
"""Steps times operations, over all recurrences of data alone."""
MAX_FOLDED_MULTIPLICATIONS = 100_000_000_000
"""In matrix products, factors and solves of data alone."""
MAX_PARAMETER_ELEMENTS = 1_000_000
MAX_COLUMNS = 2_000_000
"""Elements of parameters and reported quantities in one draw."""
MAX_TOTAL_DRAWS = 4_000_000
"""Chains times draws: diagnostics rank one element's draws in memory."""
MAX_OUTPUT_BYTES = 8 * 2**30
