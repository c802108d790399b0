"""CloudFront. Each operation is the function of its name."""

# ruff: noqa: F403
from .distributions import *
from .functions import *
from .parts import *
from .tags import *
