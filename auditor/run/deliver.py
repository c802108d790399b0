"""Sends a finished report to its webhook and its files."""

import os
from dataclasses import replace

from auditor.files.guard import OutputGuard
from auditor.files.write import OutputError
from auditor.model.finding import Finding
from auditor.model.report import Problem, Report
from auditor.model.settings import Output, Settings, Webhook
from auditor.report import render
from auditor.report.alert import alert_for, as_json, as_slack


def deliver(report: Report, settings: Settings, guard: OutputGuard) -> Report:
    """Failures come back as errors of the report, and stop nothing else from being delivered."""
    # The webhook goes first, since the JSON report tells the next run what is still undelivered.
    if settings.webhook is not None:
        report = _notify(report, settings.webhook)
    # Metrics go last, so that they count the other outputs' failures.
    for output in sorted(settings.outputs, key=lambda output: output.format == "prometheus"):
        report = _write(report, output, guard)
    return report


def _notify(report: Report, webhook: Webhook) -> Report:
    from auditor.report.webhook import WebhookError, post

    url = os.environ.get(webhook.url_env, "").strip()
    alert = alert_for(report)
    if alert is None:
        unset = f"{webhook.url_env} is not set, so the webhook will fail once there is something to send."
        return report if url else replace(report, notes=(*report.notes, unset))
    try:
        if not url:
            raise WebhookError(f"{webhook.url_env} is not set")
        post(url, as_slack(alert) if webhook.format == "slack" else as_json(alert))
    except WebhookError as error:
        fix = f"Check the URL in {webhook.url_env}. With a baseline, the next run sends the alert again."
        return _with_error(report, f"The webhook was not delivered: {error}.", fix)
    return replace(
        report,
        findings=_delivered(report.findings),
        resolved=_delivered(report.resolved),
        not_rechecked=_delivered(report.not_rechecked),
    )


def _delivered(findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
    return tuple(replace(finding, undelivered=False) for finding in findings)


def _write(report: Report, output: Output, guard: OutputGuard) -> Report:
    try:
        guard.write(output.path, render(report, output.format))
    except OutputError as error:
        return _with_error(
            report, f"The {output.format} report {output.path} {error.cause}.", error.next_step
        )
    except Exception as error:  # A fault in one format must not cost the others.
        message = f"The {output.format} report {output.path} could not be made ({type(error).__name__})."
        return _with_error(report, message, "This is a fault in tfaudit: please report it.")
    return report


def _with_error(report: Report, message: str, fix: str) -> Report:
    return replace(report, errors=(*report.errors, Problem(message=message, fix=fix)))
