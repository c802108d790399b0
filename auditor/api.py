"""The functions of the public API."""

import os
from collections.abc import Sequence

from msgspec.structs import replace

from auditor import logs
from auditor import report as formats
from auditor.audit import Request, audit
from auditor.check import Check
from auditor.model.errors import TfauditError
from auditor.model.report import Report
from auditor.model.settings import Access, Format, Settings, StateSource

StrPath = str | os.PathLike[str]


def scan(
    *states: StrPath,
    plan: StrPath | None = None,
    tf_dir: StrPath | None = None,
    config: StrPath | None = None,
    profile: str | None = None,
    assume_roles: Sequence[str] = (),
    snapshot: StrPath | None = None,
    checks: Sequence[Check] = (),
) -> Report:
    """Audit as `tfaudit scan` does and return the report. It writes no file and sends no webhook.

    What cannot be read is in `Report.errors`. TfauditError means that the audit could not start.
    """
    logs.quiet_unless_configured()
    settings = Settings()
    if config is not None:
        from auditor.settings_file import load_settings

        settings = load_settings(os.fspath(config))
    sources = tuple(StateSource(source=os.fspath(state)) for state in states)
    sources = sources or (() if plan else settings.states)
    if not sources and not plan:
        raise TfauditError("There is nothing to audit. Give a state, a plan, or a config that names states.")
    folder = os.fspath(tf_dir) if tf_dir else None
    if sources and folder:
        sources = (replace(sources[0], tf_dir=folder), *sources[1:])
    settings = replace(
        settings,
        states=sources,
        profile=profile or settings.profile,
        accounts=tuple(Access(role=role) for role in assume_roles) or settings.accounts,
        webhook=None,
    )
    request = Request(
        plans=[os.fspath(plan)] if plan else [],
        plans_source=StateSource(source="", tf_dir=folder),
        snapshot=os.fspath(snapshot) if snapshot else None,
        extra_checks=checks,
    )
    return audit(settings, request)


def render(report: Report, format: Format = "table") -> str:
    """The report as `--format` would print it."""
    return formats.render(report, format)
