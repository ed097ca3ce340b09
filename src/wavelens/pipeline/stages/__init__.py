"""One module for each stage of dvc.yaml, with a function of its name that returns a summary."""
