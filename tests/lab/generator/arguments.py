"""Scenarios that each change one argument or block of a sample, whatever that may mean."""

from collections.abc import Iterator
from copy import deepcopy
from random import Random

from .hcl import Body, Nested, Raw, block
from .samples import DOMAIN, SAMPLES, Sample
from .scenario import Scenario
from .stack import passed_providers, requirements

Path = tuple[str | int, ...]

# Terraform would refuse to plan without these, or with an empty one.
_REQUIRED = {
    *("zone_id", "type", "bucket", "role", "status", "runtime", "encoded_key", "code", "origin_id"),
    *("target_origin_id", "viewer_protocol_policy", "allowed_methods", "cached_methods", "path_pattern"),
    *("http_port", "https_port", "origin_protocol_policy", "origin_ssl_protocols", "error_code", "owner"),
    *("forward", "restriction_type", "cookie_behavior", "query_string_behavior", "minutes", "name"),
    *("origin_access_control_origin_type", "signing_behavior", "signing_protocol", "domain_name"),
    *("origin", "default_cache_behavior", "restrictions", "geo_restriction", "viewer_certificate"),
    *("override", "origin_override", "access_control_allow_credentials", "evaluate_target_health"),
    *("rule", "rules", "destination", "cookies_config", "query_strings_config", "wait_for_deployment"),
}
_HOSTS = {"name", "domain_name", "fqdn", "records", "subject_alternative_names"}
_SPELLED = {*_HOSTS, "headers", "items", "header", "locations", "country", "subdivision", "resource_path"}


def _places(body: Body, path: Path = ()) -> Iterator[tuple[Path, object]]:
    for name, value in body.items():
        yield (*path, name), value
        if isinstance(value, Nested):
            for position, inner in enumerate(value):
                yield from _places(inner, (*path, name, position))


def _respelled(value: object, spell) -> object:
    return [spell(item) for item in value] if isinstance(value, list) else spell(value)


def _other_case(text: str) -> str:
    return text.lower() if text.isupper() else text.upper().replace("{ID}", "{id}")


def _others(name: str, value: object) -> Iterator[tuple[str, object]]:
    """What else an argument or block could be, with a word for each. None leaves it out."""
    if name not in _REQUIRED:
        yield "left out", None
    if isinstance(value, Nested):
        if name not in _REQUIRED and value != [{}]:
            yield "emptied", Nested([{}, *value[1:]])
        if len(value) > 1:
            yield "reversed", Nested(reversed(value))
            yield "without its first", Nested(value[1:])
    elif value and not isinstance(value, Raw):
        if name not in _REQUIRED:
            yield "emptied", type(value)()
        if name in _SPELLED:
            yield "in the other case", _respelled(value, _other_case)
        if name in _HOSTS and "." in str(value):
            yield "with a final dot", _respelled(value, lambda text: f"{text}.")
    elif value == []:
        yield "filled", ["page"]


def _with(body: Body, path: Path, value: object) -> Body:
    holder = body = deepcopy(body)
    for step in path[:-1]:
        holder[step] = deepcopy(holder[step])  # samples share blocks
        holder = holder[step]
    holder[path[-1]] = value
    return body


def _edits() -> Iterator[tuple[Sample, str, Body]]:
    for sample in SAMPLES:
        for path, value in _places(sample.body):
            for word, other in _others(path[-1], value):
                story = f"{sample.type} {'.'.join(map(str, path))} {word}"
                yield sample, story, _with(sample.body, path, other)


def _files(name: str, rig: str, sample: Sample, body: Body | None) -> dict[str, str]:
    text = requirements(rig) + sample.beside
    if body is not None:
        text += block(f'resource "{sample.type}" "main"', body)
    call = block(f'module "{name}"', {"source": f"./{name}", "providers": passed_providers(rig)})
    return {f"{name}/main.tf": text.replace("{id}", name), f"{name}.tf": call}


def generate(seed: int, rig: str, count: int) -> list[Scenario]:
    """Some of the edits. Each is made to the sample, or is there from the start, or is undone."""
    rng, edits, found = Random(f"{seed} {rig}"), list(_edits()), []
    for number, (sample, story, edited) in enumerate(rng.sample(edits, min(count, len(edits)))):
        name = f"s{number:03}"
        how, before, after = rng.choices(
            [("", sample.body, edited), (", when new", None, edited), (", undone", edited, sample.body)],
            [5, 4, 1],
        )[0]
        inline = [f"example-{name}-data"] if sample.type == "aws_s3_bucket" else []
        scenario = Scenario(
            id=name,
            family="arguments",
            story=[story + how],
            before=_files(name, rig, sample, before),
            after=_files(name, rig, sample, after),
            zones=[(DOMAIN.format(id=name), False)] if sample.type == "aws_route53_record" else [],
            inline_before=inline if before and before.get("replication_configuration") else [],
            inline_after=inline if after.get("replication_configuration") else [],
        )
        found.append(scenario)
    return found
