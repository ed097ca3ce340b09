"""Metrics, intervals, the report and the promotion rule."""
