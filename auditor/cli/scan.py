"""`tfaudit scan`."""

import sys
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any, get_args

import click
from msgspec.structs import replace

from auditor.cli import console
from auditor.cli.options import aws_options
from auditor.files.guard import OutputGuard
from auditor.model.finding import Confidence, Severity
from auditor.model.settings import Format, Output, Selection, Service, Settings, StateSource

_FORMATS: tuple[Format, ...] = get_args(Format)
_BY_SUFFIX: dict[str, Format] = {
    ".csv": "csv",
    ".json": "json",
    ".md": "markdown",
    ".sarif": "sarif",
    ".html": "html",
    ".prom": "prometheus",
}
_SEVERITY = click.Choice([str(each) for each in Severity])


@click.command("scan")
@click.argument("states", nargs=-1, metavar="[STATE]...")
@click.option("--tf-dir", metavar="DIR", help="The configuration of the first STATE, if it is not beside it.")
@click.option("--var", "variables", metavar="NAME=VALUE", multiple=True, help="As for Terraform. Repeatable.")
@click.option("--var-file", "var_files", metavar="FILE", multiple=True, help="As for Terraform. Repeatable.")
@click.option(
    "--plan",
    "plans",
    metavar="FILE",
    multiple=True,
    help="A plan's JSON, or - for stdin. With no STATE, repeatable.",
)
@click.option(
    "--owners", metavar="FILE", help="The JSON of `tfaudit inventory`, for states that are not given."
)
@click.option(
    "--format", "format_", type=click.Choice(_FORMATS), help="Default: by --output's ending, else table."
)
@click.option(
    "--output",
    "outputs",
    metavar="[FORMAT=]FILE",
    multiple=True,
    help="Write the report here. With FORMAT=, as well as to stdout. Repeatable.",
)
@click.option("--baseline", metavar="FILE", help="An earlier JSON report. Only what is new fails the run.")
@click.option("--fail-on", type=_SEVERITY, help="The least severity that fails the run. Default: medium.")
@click.option(
    "--min-confidence",
    type=click.Choice([str(each) for each in Confidence]),
    help="The least confidence that fails the run. Default: certain.",
)
@click.option(
    "--service",
    "services",
    type=click.Choice(get_args(Service)),
    multiple=True,
    help="Only this service. Repeatable.",
)
@click.option("--check", "checks", metavar="SLUG", multiple=True, help="Only this check. Repeatable.")
@click.option(
    "--address",
    "addresses",
    metavar="PATTERN",
    multiple=True,
    help="Only these resources or modules. Repeatable.",
)
@click.option("--min-severity", type=_SEVERITY, help="Leave out findings below this.")
@click.option("--snapshot", metavar="FILE", help="Audit against a saved snapshot, with no credentials.")
@click.option("--save-snapshot", metavar="FILE", help="Keep what AWS said, without secrets.")
@aws_options
def command(settings: Settings, **flags: Any) -> int:
    """Audit states and plans against live AWS.

    A STATE is a file, - for stdin, a folder, a glob, an s3:// or https:// address, or an HCP workspace.
    With none, each --plan stands on its own prior state; with no plan either, the states of --config
    are audited, or else the current Terraform folder's.
    """
    from auditor.policy import exit_code
    from auditor.report import render
    from auditor.run.deliver import deliver
    from auditor.run.scan import Request, audit

    own = _configuration_flags(flags)
    outputs, printed = _outputs(flags["outputs"], flags["format_"])
    settings = replace(
        _overridden(settings, flags),
        states=_sources(settings, flags, own),
        outputs=outputs or settings.outputs,
    )
    guard = _guard(settings, flags)
    request = Request(
        plans=flags["plans"],
        plans_source=own,
        snapshot=flags["snapshot"],
        save_snapshot=flags["save_snapshot"],
        guard=guard,
    )
    with console.progress("Reading AWS") as on_call:
        audited = audit(settings, request, on_call)
    report = deliver(audited, settings, guard)
    if printed:
        console.emit(render(report, printed, width=console.width(), colour=console.has_colour()))
    read_nothing = not report.states and not report.plans
    if not printed or (read_nothing and not (printed == "table" and sys.stdout.isatty())):
        for problem in report.errors:
            console.warn(f"{problem.message} {problem.fix}")
    return exit_code(report)


def _guard(settings: Settings, flags: dict[str, Any]) -> OutputGuard:
    """Only a JSON report may take the place of an input, and only of the baseline."""
    guard = OutputGuard([*settings.paths, *flags["plans"], *flags["var_files"], flags["snapshot"]])
    for output in settings.outputs:
        guard.reserve(output.path, replaces=settings.baseline if output.format == "json" else None)
    if flags["save_snapshot"]:
        guard.reserve(flags["save_snapshot"])
    return guard


def _configuration_flags(flags: dict[str, Any]) -> StateSource:
    if any("=" not in assignment for assignment in flags["variables"]):
        raise click.BadParameter("write it as NAME=VALUE.", param_hint="--var")
    variables: dict[str, object] = dict(assignment.split("=", 1) for assignment in flags["variables"])
    return StateSource(source="", tf_dir=flags["tf_dir"], vars=variables, var_files=flags["var_files"])


def _sources(settings: Settings, flags: dict[str, Any], own: StateSource) -> tuple[StateSource, ...]:
    from auditor.sources import current_folder_source, named_sources

    if [*flags["states"], *flags["plans"], flags["owners"], flags["baseline"]].count("-") > 1:
        raise click.UsageError("Only one input can come from stdin.")
    if flags["plans"] and not flags["states"]:
        return ()
    first, *rest = (
        named_sources(flags["states"], settings)
        or settings.states
        or [StateSource(source=own.tf_dir) if own.tf_dir else current_folder_source()]
    )
    first = replace(
        first,
        tf_dir=own.tf_dir or first.tf_dir,
        vars=first.vars | own.vars,
        var_files=(*first.var_files, *own.var_files),
    )
    return (first, *rest)


def _outputs(given: Sequence[str], chosen: Format | None) -> tuple[tuple[Output, ...], Format | None]:
    """The files to write, and the format for stdout, which a plain --output takes the place of."""
    outputs, printed = [], chosen or "table"
    to_stdout = True
    for text in given:
        prefix, _, path = text.partition("=")
        if named := next((each for each in _FORMATS if each == prefix and path), None):
            outputs.append(Output(format=named, path=path))
        elif text != "-":
            outputs.append(
                Output(format=chosen or _BY_SUFFIX.get(PurePath(text).suffix.lower(), "table"), path=text)
            )
            to_stdout = False
    return tuple(outputs), printed if to_stdout else None


def _overridden(settings: Settings, flags: dict[str, Any]) -> Settings:
    select = settings.select
    return replace(
        settings,
        owners=flags["owners"] or settings.owners,
        baseline=flags["baseline"] or settings.baseline,
        fail_on=Severity(flags["fail_on"] or settings.fail_on),
        min_confidence=Confidence(flags["min_confidence"] or settings.min_confidence),
        select=Selection(
            services=flags["services"] or select.services,
            checks=flags["checks"] or select.checks,
            addresses=flags["addresses"] or select.addresses,
            min_severity=Severity(flags["min_severity"] or select.min_severity),
        ),
    )
