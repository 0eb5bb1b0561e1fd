"""Plans of runs, made before there is a model."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submodules=["taguchi"])
