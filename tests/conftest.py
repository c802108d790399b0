"""No test can reach AWS, or the credentials and settings of whoever runs it."""

import gc
import os

from auditor.cli import COLLECTOR_THRESHOLDS
from tests.driver import NO_AWS


def pytest_configure():
    """Before collection, so that fixtures of every scope and child processes are covered too."""
    for name in list(os.environ):
        if name.startswith(("AWS_", "TF_", "TFE_", "TFAUDIT_")):
            del os.environ[name]
    os.environ.update(NO_AWS, BOTO_CONFIG=os.devnull)
    gc.set_threshold(*COLLECTOR_THRESHOLDS)  # as the command does: it saves a third of the suite's time
