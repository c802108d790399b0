"""Which origins a distribution needs, and for what."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from auditor.model.diff import Values

# A function on these events can answer by itself or choose another origin.
_BEFORE_THE_ORIGIN = ("viewer-request", "origin-request")


@dataclass(frozen=True, slots=True)
class Route:
    """Where some of a distribution's requests go."""

    hosts: tuple[str, ...]
    """One origin, or a group's in order. A name that only an apply will tell is empty."""
    private: bool
    """It is reached inside a VPC, not through public DNS."""
    paths: tuple[str, ...]
    """Empty for the default behaviour, which takes all the rest."""
    has_function: bool


def routes_in(values: Values) -> Iterator[Route]:
    """One for each origin or group that a behaviour uses. An origin that none uses is not needed."""
    origins, groups = _known(values.get("origin")), _known(values.get("origin_group"))
    users: dict[object, list[Values]] = defaultdict(list)
    for behavior in (
        values.get("default_cache_behavior"),
        *_known(values.get("ordered_cache_behavior")).values(),
    ):
        if isinstance(behavior, dict):
            users[behavior["target_origin_id"]].append(behavior)
    for target, behaviors in users.items():
        ids = _known(_known(groups.get(target)).get("member")) or [target]
        members = [_known(origins.get(origin_id)) for origin_id in ids]
        patterns = tuple(str(behavior.get("path_pattern", "")) for behavior in behaviors)
        yield Route(
            hosts=tuple(_host(member) for member in members),
            private=any(isinstance(member.get("vpc_origin_config"), dict) for member in members),
            paths=patterns if all(patterns) else (),
            has_function=all(map(_has_function, behaviors)),
        )


def _host(origin: Values) -> str:
    name = origin.get("domain_name")
    return name if isinstance(name, str) else ""


def _has_function(behavior: Values) -> bool:
    events = {*_known(behavior["lambda_function_association"]), *_known(behavior["function_association"])}
    return not events.isdisjoint(_BEFORE_THE_ORIGIN)


def _known(value: object) -> dict[Any, Any]:
    return value if isinstance(value, dict) else {}
