"""The processes that play rounds, on this machine or on a Dask cluster."""
