"""Range checks for settings.

Settings are plain dataclasses beside the code that they steer, so that physics and training need
no validation library. `wavelens.settings` turns a ValueError from here into a message.
"""


def require_positive(settings: object, *names: str) -> None:
    for name in names:
        if not getattr(settings, name) > 0:
            raise ValueError(f"{name} must be above 0")


def require_at_least(settings: object, least: float, *names: str) -> None:
    for name in names:
        if not getattr(settings, name) >= least:
            raise ValueError(f"{name} must be at least {least:g}")
