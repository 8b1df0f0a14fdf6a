"""Trait-environment tests and community assembly inference.

The public names are listed in ``__init__.pyi``. Each is imported on first use, so that a program waits
only for the libraries and kernels that it needs.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
