"""Real runs on a throwaway project, with a script in the place of a model."""
