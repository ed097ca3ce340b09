"""Several models, trained and scored on one project's data."""
