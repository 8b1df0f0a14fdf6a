"""Trait-environment tests and community assembly inference."""

from traitlab.data.pool import Community, Pool
from traitlab.data.survey import Survey
from traitlab.errors import InputError
from traitlab.version import __version__

__all__ = ["Community", "InputError", "Pool", "Survey", "__version__"]
