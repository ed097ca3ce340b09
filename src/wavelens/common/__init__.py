"""Plumbing that every layer uses. It holds no science."""
