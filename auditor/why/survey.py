"""Fetch what is live at a name and around it, within a bounded number of calls."""

import math
from collections.abc import Collection

from auditor.model.keys import RecordKey
from auditor.services.route53.record import ApiRecord, record_from_api, target
from auditor.services.route53.zone import Zone
from auditor.services.wants import Wants
from auditor.why.certificates import (
    certificates_serving,
    distributions_serving,
    domains_of,
    renewing_with,
    unproven,
)
from auditor.why.names import similar_zones, wildcards_over
from auditor.why.scene import Scene

_RECORDS_A_PAGE = 300
# Within Route 53's burst, so that listing them adds no wait.
_PAGES_OF_OTHER_RECORDS = 30


def survey_name(scene: Scene) -> None:
    """The name's records, distributions and certificates, and the validation records of those."""
    cloud, name = scene.cloud, scene.name
    wants = Wants(distribution_list=True, certificate_domains=domains_of(name), certificate_regions=None)
    wants.names_anywhere = {name, *wildcards_over(name)}
    for zone in cloud.route53.zones.over(name):
        wants.names[zone.id].add(zone.name)
    wants.zones = {key.zone_id for key in scene.expected()}
    cloud.fetch(wants)
    cloud.fetch(Wants(certificates={each.certificate_arn for each in distributions_serving(name, cloud)}))

    serving = [] if scene.type else certificates_serving(name, cloud, scene.ownership)
    records = {record for certificate in serving for record in certificate.validation_records}
    if scene.type in (None, "CNAME"):
        own = (record for each in renewing_with(name, cloud) for record in each.validation_records)
        records |= {record for record in own if record.name == name}
    cloud.fetch(Wants(names_anywhere={record.name for record in records}))
    scene.needed = dict(unproven(records, cloud))


def survey_zones(scene: Scene) -> list[Zone]:
    """List whole zones, the name's own first, for what points at it or is like it. Returns those left out."""
    zones = scene.cloud.route53.zones
    own = list(zones.over(scene.name))
    alike = similar_zones(scene.name, {zone.name for zone in zones.by_id.values()})
    others = sorted(zones.by_id.values(), key=lambda zone: (zone.name not in alike, zone.size, zone.id))
    wants, left_out, budget = Wants(), [], _PAGES_OF_OTHER_RECORDS
    for zone in dict.fromkeys((*own, *others)):
        if (pages := math.ceil(max(zone.size, 1) / _RECORDS_A_PAGE)) <= budget:
            wants.whole_zones.add(zone.id)
            budget -= pages
        else:
            left_out.append(zone)
    scene.cloud.fetch(wants)
    return left_out


def survey_keys(scene: Scene, keys: Collection[RecordKey]) -> None:
    """Whether these records are there now, and the certificates that renew with them."""
    wants = Wants(zones={key.zone_id for key in keys}, certificate_regions=None)
    wants.names_anywhere = {key.name for key in keys}
    for key in keys:
        if zone := scene.cloud.route53.zones.by_id.get(key.zone_id):
            wants.names[zone.id].add(zone.name)
        if key.type == "CNAME" and key.name.startswith("_"):
            wants.certificate_domains.add(key.name.partition(".")[2])
    scene.cloud.fetch(wants)


def survey_targets(scene: Scene, records: dict[RecordKey, ApiRecord]) -> None:
    """What records that are to be restored lead to."""
    wants = Wants()
    for key, record in records.items():
        if name := target(key, record_from_api(record)):
            wants.names_anywhere |= {name, *wildcards_over(name)}
        if check := record.get("HealthCheckId"):
            wants.health_checks.add(check)
    scene.cloud.fetch(wants)
