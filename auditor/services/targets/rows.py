"""No type is audited here. The reads are declared by the import."""

from auditor.services.targets import health as health

ROWS = ()
