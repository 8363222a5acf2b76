"""What every method needs to run chains: the compiled posterior, Gaussian metrics, and the runner."""
