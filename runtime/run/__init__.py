"""A run as a function: a `RunSpec` goes in; events and a `RunResult` come out."""
