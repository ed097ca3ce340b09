"""Wave buoys: formats, quality and matching in time."""
