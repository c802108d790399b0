"""python -m tests.lab.fakeaws WORLD.json: serve a recorded world, read-only, until interrupted."""

import sys
import threading
from pathlib import Path

from tests.lab import worlds

from . import FakeAws

with FakeAws(worlds.load(Path(sys.argv[1])), read_only=True) as aws:
    print("export", *(f"{name}={value}" for name, value in aws.env().items()), flush=True)
    threading.Event().wait()
