"""`imp check`: a branch or uncommitted work, put through the verifier with no agent."""
