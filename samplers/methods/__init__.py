"""Each sampler's Python half: how it is built, and tuned between blocks. `kernel.py` states the interface."""
