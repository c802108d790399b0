"""`tfaudit explain`."""

import click

from auditor.cli import console


@click.command("explain")
@click.argument("slug", metavar="CHECK")
def command(slug: str) -> int:
    """Explain one check: what it finds, why that matters, and what to do."""
    from auditor.checks.registry import all_checks, chosen
    from auditor.report.terminal import Terminal

    terminal = Terminal(console.width())
    for check in chosen(all_checks(), [slug]):
        paragraphs = ("\n".join(terminal.wrap(" ".join(part.split()))) for part in check.text.split("\n\n"))
        console.emit("\n\n".join((f"{check.slug} ({check.outcome})", *paragraphs)) + "\n")
    return 0
