"""The Numba functions that compiled models call on whole arrays. `linear_algebra` declares each one."""
