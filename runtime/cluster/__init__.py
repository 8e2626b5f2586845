"""Runs on other machines. Only `link`, `scheduler`, `worker`, `job`, `trip` and `away` load Dask."""
