"""What is learnt about a posterior before any chain runs: its modes, and where the chains should start."""
