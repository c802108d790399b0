"""Fetch what is live at a name and around it, within a bounded number of calls."""

import math
from collections.abc import Collection

from auditor.model.keys import RecordKey
from auditor.services.fetch_request import FetchRequest
from auditor.services.route53.record import ApiRecord, record_from_api, target
from auditor.services.route53.zone import Zone
from auditor.why.certificates import (
    certificates_serving,
    distributions_serving,
    domains_of,
    renewing_with,
    unproven,
)
from auditor.why.context import WhyContext
from auditor.why.impact import pointers_by_target
from auditor.why.names import similar_zones, wildcards_over
from auditor.why.restore_warnings import bucket_behind
from auditor.why.route53_answers import is_unanswered, missing_delegations

_LONGEST_CHAIN = 4
_RECORDS_A_PAGE = 300
# Within Route 53's burst, so that listing them adds no wait.
_PAGES_OF_OTHER_RECORDS = 30


def survey_name(context: WhyContext) -> None:
    """The name's records, distributions and certificates, and the records that it depends on."""
    cloud, name = context.cloud, context.name
    wants = FetchRequest(
        distribution_list=True, certificate_domains=domains_of(name), certificate_regions=None
    )
    wants.names_anywhere = {name, *wildcards_over(name)}
    for zone in cloud.route53.zones.over(name):
        wants.names[zone.id].add(zone.name)
    cloud.fetch(wants)
    if is_unanswered(name, context.type, cloud.route53):
        context.undelegated = missing_delegations(name, cloud.route53)
        context.wildcards = set() if context.at(name) else set(wildcards_over(name))
    _follow_targets(context)
    _find_needed(context)
    cloud.fetch(FetchRequest(zones={key.zone_id for key in context.expected()}))


def _follow_targets(context: WhyContext) -> None:
    route53 = context.cloud.route53
    records = {key: record for key, record in context.at(context.name).items() if context.is_named(key)}
    for _ in range(_LONGEST_CHAIN):
        names = {name for key, record in records.items() if (name := _target_in_sight(key, record, context))}
        context.cloud.fetch(
            FetchRequest(names_anywhere={each for n in names for each in (n, *wildcards_over(n))})
        )
        context.dead_ends |= {name for name in names if is_unanswered(name, None, route53)}
        records = {key: record for name in names for key, record in context.at(name).items()}


def _target_in_sight(key: RecordKey, record: ApiRecord, context: WhyContext) -> str | None:
    """A private zone says nothing of where a public record leads."""
    name, private = target(key, record_from_api(record)), context.place(key.zone_id).private
    zones = context.cloud.route53.zones.over(name or "")
    return name if any(private or not zone.private for zone in zones) else None


def _find_needed(context: WhyContext) -> None:
    cloud, name = context.cloud, context.name
    cloud.fetch(
        FetchRequest(certificates={each.certificate_arn for each in distributions_serving(name, cloud)})
    )
    serving = [] if context.type else certificates_serving(name, cloud, context.ownership)
    records = {record for certificate in serving for record in certificate.validation_records}
    if context.type in (None, "CNAME"):
        own = (record for each in renewing_with(name, cloud) for record in each.validation_records)
        records |= {record for record in own if record.name == name}
    cloud.fetch(FetchRequest(names_anywhere={record.name for record in records}))
    context.needed = dict(unproven(records, cloud))


def survey_zones(context: WhyContext) -> list[Zone]:
    """List whole zones, the name's own first, for what points at it or is like it. Returns those left out."""
    zones = context.cloud.route53.zones
    own = list(zones.over(context.name))
    alike = similar_zones(context.name, {zone.name for zone in zones.by_id.values()})
    others = sorted(zones.by_id.values(), key=lambda zone: (zone.name not in alike, zone.size, zone.id))
    wants, left_out, budget = FetchRequest(), [], _PAGES_OF_OTHER_RECORDS
    for zone in dict.fromkeys((*own, *others)):
        if (pages := math.ceil(max(zone.size, 1) / _RECORDS_A_PAGE)) <= budget:
            wants.whole_zones.add(zone.id)
            budget -= pages
        else:
            left_out.append(zone)
    context.cloud.fetch(wants)
    context.pointers = pointers_by_target(context.cloud)
    return left_out


def survey_keys(context: WhyContext, keys: Collection[RecordKey]) -> None:
    """Whether these records are there now, and the certificates that renew with them."""
    wants = FetchRequest(zones={key.zone_id for key in keys}, certificate_regions=None)
    wants.names_anywhere = {key.name for key in keys}
    for key in keys:
        if zone := context.cloud.route53.zones.by_id.get(key.zone_id):
            wants.names[zone.id].add(zone.name)
        if key.type == "CNAME" and key.name.startswith("_"):
            wants.certificate_domains.add(key.name.partition(".")[2])
    context.cloud.fetch(wants)


def survey_targets(context: WhyContext, records: dict[RecordKey, ApiRecord]) -> None:
    """What records that are to be restored lead to."""
    wants = FetchRequest()
    for key, record in records.items():
        if name := target(key, record_from_api(record)):
            wants.names_anywhere |= {name, *wildcards_over(name)}
        if bucket := bucket_behind(key, record):
            wants.replications.add(bucket)  # a call that the scan is allowed, and that tells if it exists
            wants.buckets_maybe_elsewhere.add(bucket)
        if check := record.get("HealthCheckId"):
            wants.health_checks.add(check)
    context.cloud.fetch(wants)
