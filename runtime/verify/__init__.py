"""The verifier: one ordered list of gates, and one loop that hands a problem back."""
