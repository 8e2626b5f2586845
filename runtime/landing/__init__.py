"""Taking verified work to its target: the checkout, or a branch on which it waits."""
