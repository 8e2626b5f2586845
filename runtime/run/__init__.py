"""One run from the inside: its state, its phases, its limits and its talks with agents."""
