"""X-band radar: formats, spectra, quality and the simulator."""
