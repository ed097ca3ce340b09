"""What each stage of dvc.yaml does to a project. Nothing here knows Prefect or DVC."""
