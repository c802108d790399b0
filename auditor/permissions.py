"""What each identity in the settings must be allowed to do."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from auditor.aws.gateway import Aws
from auditor.aws.iam import ANY, Grant, StatePlace, plain_grants, state_grants
from auditor.aws.operations import Feature
from auditor.model.errors import InputError
from auditor.model.settings import Access, Settings, StateSource
from auditor.sources.folder import initialised_backend
from auditor.sources.model import Found
from auditor.sources.search import find_local

CALLER = "caller"
_S3 = "s3://"


@dataclass(frozen=True, slots=True)
class Scope:
    """The features and services that permissions are wanted for."""

    features: frozenset[Feature]
    services: frozenset[str]

    @classmethod
    def chosen(cls, settings: Settings, features: Sequence[str], services: Sequence[str]) -> "Scope":
        """Everything, less what the flags or the settings leave out."""
        read = set(services or ("route53", "acm", "cloudfront", "s3"))
        if "acm" in read and not settings.regions:
            read.add("ec2")
        return cls(frozenset(map(Feature, features or Feature)), frozenset(read))


def state_places(sources: Sequence[StateSource], aws: Aws) -> list[StatePlace]:
    """The sources that lead to S3. It reads local folders, and makes no call."""
    return [place for source in sources for place in _places(source, aws)]


def _places(source: StateSource, aws: Aws) -> Iterator[StatePlace]:
    if source.source.lower().startswith(_S3):
        bucket, _, key = source.source[len(_S3) :].partition("/")
        yield StatePlace(bucket, key if key and not key.endswith("/") else key + ANY, source.access)
    elif "://" not in source.source and source.source != "-":
        for found in find_local(source.source, source.access, aws):
            if isinstance(found, InputError):
                raise found
            yield from _backend_place(found, source.access)


def _backend_place(found: Found, access: Access | None) -> Iterator[StatePlace]:
    if found.origin.name.startswith(_S3) and found.folder and (backend := initialised_backend(found.folder)):
        bucket, _, key = found.origin.name.removeprefix(_S3).partition("/")
        own = Access(
            profile=backend.text("profile"),
            role=backend.text("assume_role", "role_arn") or backend.text("role_arn"),
            external_id=backend.text("assume_role", "external_id") or backend.text("external_id"),
        )
        table = backend.text("dynamodb_table") or backend.text("lock_table")
        yield StatePlace(bucket, key, access or own, backend.text("region"), table)


def grants_by_identity(
    settings: Settings, places: Sequence[StatePlace], scope: Scope, partition: str
) -> dict[str, list[Grant]]:
    """By "caller", a profile's name, a role's ARN or the name of the Organization's role."""
    grants: dict[str, list[Grant]] = {}

    def allow(access: Access | None, wanted: Sequence[Grant]) -> None:
        access = access or Access()
        if access.role:
            allow(Access(profile=access.profile), plain_grants(Feature.ROLES, access.role))
        profile = None if access.profile == settings.profile else access.profile
        grants.setdefault(access.role or profile or CALLER, []).extend(wanted)

    audit = [*plain_grants(Feature.SCAN, services=scope.services), *plain_grants(Feature.WHY)]
    for access in (None, *settings.accounts):
        allow(access, audit)
    for place in places:
        allow(place.access, list(state_grants(place, partition)))
    if organization := settings.organization:
        allow(organization.access, plain_grants(Feature.ORGANIZATION))
        members = f"arn:{partition}:iam::{ANY}:role/{organization.role_name.lstrip('/')}"
        allow(None, plain_grants(Feature.ROLES, members))
        grants.setdefault(organization.role_name, []).extend(audit)
    return {name: [g for g in wanted if g.feature in scope.features] for name, wanted in grants.items()}


def unscoped_grants(feature: Feature, partition: str) -> list[Grant]:
    """For a feature that was asked for though nothing names its buckets, tables or roles."""
    anywhere = state_grants(StatePlace(ANY, ANY, lock_table=ANY), partition)
    roles = f"arn:{partition}:iam::{ANY}:role/{ANY}"
    return [
        Grant(feature, grant.action, grant.resource) for grant in anywhere if grant.feature is feature
    ] or plain_grants(feature, roles if feature is Feature.ROLES else ANY)
