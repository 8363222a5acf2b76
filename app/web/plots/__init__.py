"""Reduces draws for plotting, in NumPy. Memory is a few copies of one element's draws, whatever the job's size."""
