"""Logs go to stderr, through structlog. botocore's own logging is never switched on: it prints secrets."""

import logging
import sys

import structlog


def configure(verbosity: int, as_json: bool) -> None:
    levels = (logging.WARNING, logging.INFO, logging.DEBUG)
    renderer = (
        structlog.processors.JSONRenderer()
        if as_json
        else structlog.processors.LogfmtRenderer(key_order=["timestamp", "level", "event"])
    )
    structlog.configure(
        processors=[structlog.processors.add_log_level, structlog.processors.TimeStamper("iso"), renderer],
        wrapper_class=structlog.make_filtering_bound_logger(levels[min(verbosity, len(levels) - 1)]),
        logger_factory=lambda *_: structlog.PrintLogger(sys.stderr),
    )


def quiet_unless_configured() -> None:
    """Left alone, structlog would print every debug line to a program's stdout."""
    if not structlog.is_configured():
        configure(verbosity=0, as_json=False)
