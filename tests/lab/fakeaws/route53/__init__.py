"""Route 53. Each operation is the function of its name."""

# ruff: noqa: F403
from ..names import order, stored_name  # noqa: F401
from .dnssec import *
from .health_checks import *
from .records import *
from .tags import *
from .zones import *
