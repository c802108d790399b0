"""From the sources that a user names to the states' bytes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from auditor.aws.gateway import Aws
from auditor.files.read import unreadable
from auditor.model.errors import InputError
from auditor.model.report import Problem
from auditor.model.settings import StateSource
from auditor.sources.ahead import ahead
from auditor.sources.hcp import find_workspaces
from auditor.sources.http import HttpState
from auditor.sources.local import StandardInput
from auditor.sources.model import PULL_INSTEAD, Found, SourceDenied, StateFile
from auditor.sources.s3 import find_in_s3
from auditor.sources.search import find_local
from auditor.sources.web import public_url

_SCHEME = re.compile(r"([a-z][a-z0-9+]+)://", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class _Match:
    found: Found
    source: StateSource
    breadth: int
    """How many states its source leads to."""


def fetch_states(sources: Sequence[StateSource], aws: Aws) -> Iterator[StateFile | Problem]:
    """Each state once, in the order of the sources. Only a few are read ahead of the caller."""
    located = ahead(partial(_locate, aws=aws), sources, lambda source: _scheme(source) is not None)
    matches = _once_each(match for group in located for match in group)
    return ahead(_read, matches, lambda match: isinstance(match, _Match) and match.found.origin.remote)


def _scheme(source: StateSource) -> str | None:
    found = _SCHEME.match(source.source)
    return found[1].lower() if found else None


def _locate(source: StateSource, aws: Aws) -> list[_Match | Problem]:
    try:
        results = list(_find(source, aws))
    except InputError as error:
        results = [error]
    except OSError as error:
        results = [unreadable(source.source, error)]
    except ValueError:
        results = [InputError(repr(source.source), "is not a valid path", "Check the path.")]
    if not results:
        results = [InputError(source.source, "matches no state", "Check the path or the pattern.")]
    return [
        _Match(result, source, len(results)) if isinstance(result, Found) else _problem(result)
        for result in results
    ]


def _find(source: StateSource, aws: Aws) -> Iterable[Found | InputError]:
    given = source.source
    match _scheme(source):
        case None if given == "-":
            return [Found(StandardInput())]
        case None:
            return find_local(given, source.access, aws)
        case "s3":
            return find_in_s3(source, aws)
        case "http" | "https":
            return [Found(HttpState(given))]
        case "hcp" | "tfe":
            return find_workspaces(given)
        case _:
            raise InputError(public_url(given), "is in a backend that is not read directly", PULL_INSTEAD)


def _once_each(matches: Iterable[_Match | Problem]) -> list[_Match | Problem]:
    """The narrowest source speaks for a state, so one of a pattern's states can have its own settings."""
    chosen: dict[str | Problem, _Match | Problem] = {}
    for match in matches:
        key = match if isinstance(match, Problem) else match.found.origin.identity
        rival = chosen.setdefault(key, match)
        if isinstance(match, _Match) and isinstance(rival, _Match):
            chosen[key] = (
                _combined(match, rival) if match.breadth < rival.breadth else _combined(rival, match)
            )
    return list(chosen.values())


def _combined(winner: _Match, loser: _Match) -> _Match:
    if winner.found.folder or not loser.found.folder:
        return winner
    return replace(winner, found=replace(loser.found, origin=winner.found.origin))


def _read(match: _Match | Problem) -> StateFile | Problem:
    if isinstance(match, Problem):
        return match
    found = match.found
    try:
        data, locked = found.origin.read()
    except InputError as error:
        return _problem(error)
    except OSError as error:
        return _problem(unreadable(str(error.filename or found.origin.name), error))
    return StateFile(
        found.origin.name, data, match.source, found.folder, found.workspace, locked, found.origin
    )


def _problem(error: InputError) -> Problem:
    return Problem(
        message=f"{error.source}: {error.cause}.",
        fix=error.next_step,
        state=error.source,
        action=error.action if isinstance(error, SourceDenied) else None,
    )
