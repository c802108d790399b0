"""The options of every command that reads AWS. Flags override the configuration file."""

import functools
import re
from collections.abc import Callable
from typing import Any

import click
from msgspec.structs import replace

from auditor.model.settings import Access, Settings

Command = Callable[..., int]

_ROLE = re.compile(r"arn:[\w-]+:iam::\d{12}:role/\S+")
_REGION = re.compile(r"[a-z]+(-[a-z]+)+-\d+")


def _matching(
    pattern: re.Pattern[str], example: str
) -> Callable[[Any, Any, tuple[str, ...]], tuple[str, ...]]:
    def check(_context: Any, _parameter: Any, values: tuple[str, ...]) -> tuple[str, ...]:
        for value in values:
            if not pattern.fullmatch(value):
                raise click.BadParameter(f"{value!r} should look like {example}.")
        return values

    return check


def aws_options(command: Command) -> Command:
    """Hands the command a ready `settings`."""

    @click.option("--config", metavar="FILE", envvar="TFAUDIT_CONFIG", help="A YAML file of settings.")
    @click.option("--profile", metavar="NAME", help="The AWS profile to use.")
    @click.option(
        "--assume-role",
        "roles",
        metavar="ARN",
        multiple=True,
        callback=_matching(_ROLE, "arn:aws:iam::111111111111:role/audit"),
        help="Add the account of this role. Repeatable.",
    )
    @click.option(
        "--region",
        "regions",
        metavar="NAME",
        multiple=True,
        callback=_matching(_REGION, "eu-west-1"),
        help="Search only these regions for certificates. Repeatable.",
    )
    @click.option("-v", "--verbose", count=True, help="Log progress to stderr; twice, every AWS call.")
    @click.option("--log-format", type=click.Choice(["text", "json"]), default="text")
    @functools.wraps(command)
    def with_settings(
        config: str | None,
        profile: str | None,
        roles: tuple[str, ...],
        regions: tuple[str, ...],
        verbose: int,
        log_format: str,
        **others: Any,
    ) -> int:
        from auditor.run import logs

        logs.configure(verbose, as_json=log_format == "json")
        settings = _from_file(config)
        settings = replace(
            settings,
            profile=profile or settings.profile,
            accounts=tuple(Access(role=role) for role in roles) or settings.accounts,
            regions=regions or settings.regions,
        )
        return command(settings=settings, **others)

    return with_settings


def _from_file(path: str | None) -> Settings:
    if path is None:
        return Settings()
    from auditor.settings.load import load_settings

    return load_settings(path)
