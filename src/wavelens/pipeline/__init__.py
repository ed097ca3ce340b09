"""A project's data on its way from raw files to a champion. Nothing here knows Prefect."""
