"""Where compiled kernels are kept. Importing this loads neither Numba nor LLVM."""

import os
from pathlib import Path

CACHE_ROOT = Path(os.environ.get("DRAWBRIDGE_CACHE_DIR") or Path.home() / ".cache" / "drawbridge")
