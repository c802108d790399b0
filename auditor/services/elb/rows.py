"""No type of this service is audited. Its reads are declared by the import."""

from auditor.services.elb import live as live

ROWS = ()
