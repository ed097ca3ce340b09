"""params.yaml. A section that steers one package is defined beside that package's code."""

from wavelens.settings.params import Params

__all__ = ["Params"]
