"""The gates. `verifier.GATES` lists them in their order."""
