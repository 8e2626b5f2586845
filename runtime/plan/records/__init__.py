"""The planning tools that the harness's commands call. None of them costs a token."""
