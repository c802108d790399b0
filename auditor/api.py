"""The functions of the public API."""

import dataclasses
import os
from collections.abc import Sequence
from typing import get_args

from msgspec.structs import replace

from auditor import report as formats
from auditor.checks.base import Check
from auditor.model.errors import TfauditError
from auditor.model.report import Report
from auditor.model.settings import Access, Format, Settings, StateSource
from auditor.run import logs
from auditor.run.scan import Request, audit
from auditor.sources import named_sources

StrPath = str | os.PathLike[str]

_NOT_DELIVERED = (
    "The settings' outputs and webhook were left to the caller: auditor.scan writes and sends nothing."
)


def scan(
    *states: StrPath,
    plan: StrPath | None = None,
    tf_dir: StrPath | None = None,
    config: StrPath | None = None,
    profile: str | None = None,
    assume_roles: Sequence[str] = (),
    owners: StrPath | None = None,
    baseline: StrPath | None = None,
    snapshot: StrPath | None = None,
    checks: Sequence[Check] = (),
) -> Report:
    """Audit as `tfaudit scan` does and return the report. It writes no file and sends no webhook.

    What cannot be read is in `Report.errors`. TfauditError means that the audit could not start.
    """
    logs.quiet_unless_configured()
    settings = Settings()
    if config is not None:
        from auditor.settings.load import load_settings

        settings = load_settings(os.fspath(config))
    sources = named_sources([os.fspath(state) for state in states], settings)
    sources = sources or (() if plan else settings.states)
    if not sources and not plan:
        raise TfauditError("There is nothing to audit. Give a state, a plan, or a config that names states.")
    folder = os.fspath(tf_dir) if tf_dir else None
    if sources and folder:
        sources = (replace(sources[0], tf_dir=folder), *sources[1:])
    undelivered = settings.outputs or settings.webhook
    settings = replace(
        settings,
        states=sources,
        profile=profile or settings.profile,
        accounts=tuple(Access(role=role) for role in assume_roles) or settings.accounts,
        owners=os.fspath(owners) if owners else settings.owners,
        baseline=os.fspath(baseline) if baseline else settings.baseline,
        webhook=None,
    )
    request = Request(
        plans=[os.fspath(plan)] if plan else [],
        plans_source=StateSource(source="", tf_dir=folder),
        snapshot=os.fspath(snapshot) if snapshot else None,
        extra_checks=checks,
    )
    report = audit(settings, request)
    return dataclasses.replace(report, notes=(*report.notes, _NOT_DELIVERED)) if undelivered else report


def render(report: Report, format: Format = "table") -> str:
    """The report as `--format` would print it."""
    if format not in get_args(Format):
        raise TfauditError(f"There is no format {format!r}. Use one of: {', '.join(get_args(Format))}.")
    return formats.render(report, format)
