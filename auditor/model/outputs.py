"""A state's outputs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class StateOutput:
    value: Any = field(default=None, repr=False)
    sensitive: bool = False


Outputs = Mapping[str, StateOutput]
