"""Each sampler's construction and warm-up. `kernel` states their interface, and `registry` names them."""
