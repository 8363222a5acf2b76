"""HTTP: one module in `routes` for each resource, and what they share."""
