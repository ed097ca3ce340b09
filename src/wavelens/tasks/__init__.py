"""The tasks that come with wavelens. Each ties its own science to the shared pipeline."""
