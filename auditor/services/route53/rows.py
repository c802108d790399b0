"""Route 53's resource types."""

from auditor.model.attributes import text
from auditor.model.finding import Severity
from auditor.model.names import canonical_name
from auditor.services.replacement import Forces
from auditor.services.route53.effects import ExclusiveEffects, RecordEffects, ZoneEffects
from auditor.services.route53.quirks import RECORD_QUIRKS, ZONE_QUIRKS
from auditor.services.route53.record import bare_id
from auditor.services.route53.resources import (
    AssociationResource,
    ExclusiveResource,
    HealthCheckResource,
    RecordResource,
    ZoneResource,
)
from auditor.services.tag_quirks import TAG_QUIRKS

_ZONE_ID = Forces("zone_id", fold=bare_id)
_ZONE_NAME = Forces(
    "name",
    differs=lambda prior, written, _: (
        canonical_name(text(prior, "name")) != text(written, "name").rstrip(".")
    ),
)

ROWS = (
    RecordResource(
        name="aws_route53_record",
        service="route53",
        gone_severity=Severity.CRITICAL,
        id_names_account=True,
        replacement=[Forces("name", fold=canonical_name), _ZONE_ID],
        requests=(),
        effects=RecordEffects(),
        quirks=RECORD_QUIRKS,
    ),
    ZoneResource(
        name="aws_route53_zone",
        service="route53",
        gone_severity=Severity.CRITICAL,
        id_names_account=True,
        replacement=[_ZONE_NAME, Forces("delegation_set_id")],
        requests=(),
        effects=ZoneEffects(),
        quirks=[*ZONE_QUIRKS, *TAG_QUIRKS],
    ),
    AssociationResource(
        name="aws_route53_zone_association",
        service="route53",
        gone_severity=Severity.CRITICAL,
        id_names_account=True,
        replacement=[_ZONE_ID, Forces("vpc_id"), Forces("vpc_region", kept_when_unwritten=True)],
        requests=(),
        effects=None,
        quirks=(),
    ),
    HealthCheckResource(
        name="aws_route53_health_check",
        service="route53",
        gone_severity=Severity.MEDIUM,
        id_names_account=False,
        replacement=[Forces("type", fold=str.upper), Forces("measure_latency")],
        requests=(),
        effects=None,
        quirks=TAG_QUIRKS,
    ),
    ExclusiveResource(
        name="aws_route53_records_exclusive",
        service="route53",
        gone_severity=Severity.CRITICAL,
        id_names_account=True,
        replacement=[_ZONE_ID],
        requests=(),
        effects=ExclusiveEffects(),
        quirks=(),
    ),
)
