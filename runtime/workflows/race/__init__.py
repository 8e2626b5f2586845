"""One request given to several models. The race is a run, and so is each entrant."""
