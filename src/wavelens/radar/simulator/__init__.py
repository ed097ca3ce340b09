"""A simulated X-band radar: the weather, the sea surface, its image, and what can go wrong."""
