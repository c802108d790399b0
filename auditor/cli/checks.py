"""`tfaudit checks`."""

import click

from auditor.cli import console


@click.command("checks")
@click.option(
    "--format",
    "format_",
    type=click.Choice(["table", "markdown"]),
    default="table",
    help="markdown has every explanation, as docs/checks.md does.",
)
def command(format_: str) -> int:
    """List the checks. `tfaudit explain CHECK` explains one."""
    from tabulate import tabulate

    from auditor.checks.registry import all_checks

    checks = all_checks()
    headers = ("Check", "Outcome", "Finds")
    if format_ == "table":
        rows = [(check.slug, check.outcome, check.summary) for check in checks]
        room = max((console.width() or 120) - max(len(check.slug) for check in checks) - 14, 30)
        console.emit(tabulate(rows, headers, maxcolwidths=[None, None, room]) + "\n")
        return 0
    index = tabulate([(f"[{c.slug}](#{c.slug})", c.outcome, c.summary) for c in checks], headers, "github")
    sections = (f"## {check.slug}\n\n{check.text}" for check in checks)
    preface = "# Checks\n\n`tfaudit checks --format markdown` writes this page."
    console.emit("\n\n".join((preface, index, *sections)) + "\n")
    return 0
