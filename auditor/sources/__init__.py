"""Gets states' bytes from wherever they are kept, without knowing what is in them."""

from auditor.files.read import read_input
from auditor.sources.fetch import StateFetcher, fetch_states
from auditor.sources.folder import current_folder_source
from auditor.sources.model import Origin, StateFile, StateVersion

__all__ = [
    "Origin",
    "StateFetcher",
    "StateFile",
    "StateVersion",
    "current_folder_source",
    "fetch_states",
    "read_input",
]
