"""Every resource type's row. Each service's folder has a `rows` module, whose `ROWS` are gathered here."""

import pkgutil
from importlib import import_module

from auditor import services
from auditor.services.resource_type import ResourceType
from auditor.terraform.change import Change


def _rows() -> dict[str, ResourceType]:
    folders = [entry.name for entry in pkgutil.iter_modules(services.__path__) if entry.ispkg]
    modules = [import_module(f"{services.__name__}.{folder}.rows") for folder in folders]
    return {row.name: row for module in modules for row in module.ROWS}


ROWS = _rows()
TYPES = {name: row for name, row in ROWS.items() if row.audited}
"""Those that are compared with AWS."""

RECORD = ROWS["aws_route53_record"]
ZONE = ROWS["aws_route53_zone"]
ASSOCIATION = ROWS["aws_route53_zone_association"]
HEALTH_CHECK = ROWS["aws_route53_health_check"]
EXCLUSIVE = ROWS["aws_route53_records_exclusive"]
CERTIFICATE = ROWS["aws_acm_certificate"]
VALIDATION = ROWS["aws_acm_certificate_validation"]
DISTRIBUTION = ROWS["aws_cloudfront_distribution"]
BUCKET = ROWS["aws_s3_bucket"]
REPLICATION = ROWS["aws_s3_bucket_replication_configuration"]
VERSIONING = "aws_s3_bucket_versioning"


def touches_claims(change: Change) -> bool:
    return change.mode == "managed" and change.type in TYPES and TYPES[change.type].is_touched_by(change)
