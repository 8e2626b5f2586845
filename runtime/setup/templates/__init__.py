"""Templates for a new app: fetching one, and cutting it down to the chosen addons."""
