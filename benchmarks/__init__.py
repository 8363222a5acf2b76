"""Speed, as ratios to other software in the same run. `python -m benchmarks --help` lists the options."""

import os

# Set before NumPy loads. The peers and the server inherit it.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
