"""The saved form of a run: a folder of Parquet parts and `run.json`."""
