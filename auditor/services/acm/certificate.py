"""The canonical form of a certificate."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import Any

from auditor.model.attributes import Attributes, blocks, text
from auditor.model.diff import Keyed, Values
from auditor.model.keys import RecordKey, arn_account, arn_region
from auditor.model.names import canonical_name, without_wildcard
from auditor.model.schema import Block, Blocks, Schema, Text, TextSet
from auditor.model.unknown import UNKNOWN

ISSUED, PENDING = "ISSUED", "PENDING_VALIDATION"
_VALIDATION_DOMAIN = "acm-validations."
_VALIDATION_LABEL = re.compile(r"_[0-9a-f]{32}")
_LONGEST_SHORT_LIFE = timedelta(days=200)


def _with_domain_among_names(values: Values) -> Values:
    """The API lists the domain among the alternative names, and older providers do not."""
    if values["domain_name"] is UNKNOWN:
        values["subject_alternative_names"] = UNKNOWN
    elif values["subject_alternative_names"] is not UNKNOWN:
        values["subject_alternative_names"] |= {values["domain_name"]}
    return values


_OPTIONS = Schema(
    [
        Text(
            "certificate_transparency_logging_preference",
            "CertificateTransparencyLoggingPreference",
            default="ENABLED",
        ),
        Text("export", "Export", default="DISABLED", computed=True),
    ]
)
_VALIDATION_OPTION = Schema(
    [
        Text("domain_name", "DomainName", fold=canonical_name),
        Text("validation_domain", "ValidationDomain", fold=canonical_name, default=UNKNOWN),
    ]
)
CERTIFICATE = Schema(
    [
        Text("domain_name", "DomainName", fold=canonical_name, computed=True),
        TextSet("subject_alternative_names", "SubjectAlternativeNames", fold=canonical_name, computed=True),
        Text(
            "key_algorithm", "KeyAlgorithm", fold=lambda name: name.replace("-", "_").upper(), computed=True
        ),
        Text("certificate_authority_arn", "CertificateAuthorityArn"),
        Block("options", "Options", _OPTIONS, default=UNKNOWN),
        Blocks("validation_option", "DomainValidationOptions", _VALIDATION_OPTION, key="domain_name"),
    ],
    _with_domain_among_names,
)


@dataclass(frozen=True, slots=True, order=True)
class ValidationRecord:
    """One CNAME serves a domain and its wildcard, in every certificate and region of an account."""

    domain: str
    name: str
    value: str


@dataclass(frozen=True, kw_only=True)
class Certificate:
    arn: str
    names: frozenset[str]
    status: str
    domain: str
    validation_records: tuple[ValidationRecord, ...] = ()
    """Empty unless it is validated by DNS."""
    in_use_by: tuple[str, ...] = ()
    managed: bool = True
    """Issued by Amazon's public authority."""
    private: bool = False
    """Issued by an authority of the account's own. ACM renews these too."""
    exported: bool = False
    """It serves somewhere that ACM cannot name, and is renewed for that."""
    renewal_status: str = ""
    renewal_failure: str = ""
    created: datetime | None = None
    not_before: datetime | None = None
    not_after: datetime | None = None
    failure: str = ""
    values: Values = field(default_factory=dict, compare=False)

    @classmethod
    def from_api(cls, detail: Mapping[str, Any]) -> "Certificate":
        values: Values = CERTIFICATE.from_api(detail)
        options = detail.get("DomainValidationOptions", [])
        managed = detail.get("Type", "AMAZON_ISSUED") == "AMAZON_ISSUED"
        methods = [option["ValidationMethod"] for option in options if "ValidationMethod" in option]
        values["validation_method"] = next(iter(methods), UNKNOWN) if managed else "NONE"
        records = (
            _record(option["DomainName"], option["ResourceRecord"]["Name"], option["ResourceRecord"]["Value"])
            for option in options
            if "ResourceRecord" in option and option.get("ValidationMethod", "DNS") == "DNS"
        )
        renewal = detail.get("RenewalSummary", {})
        # A certificate is eligible for renewal only while it is in use, or once it has been exported.
        exportable = not managed or detail.get("Options", {}).get("Export") != "DISABLED"
        eligible = detail.get("RenewalEligibility") == "ELIGIBLE"
        return cls(
            arn=detail["CertificateArn"],
            names=values["subject_alternative_names"],
            domain=values["domain_name"],
            status=detail.get("Status", ISSUED),
            validation_records=tuple(sorted(set(records))),
            in_use_by=tuple(detail.get("InUseBy", [])),
            managed=managed,
            private=detail.get("Type") == "PRIVATE",
            exported=eligible and exportable and not detail.get("InUseBy"),
            renewal_status=renewal.get("RenewalStatus", ""),
            renewal_failure=renewal.get("RenewalStatusReason", ""),
            created=_time(detail.get("CreatedAt")),
            not_before=_time(detail.get("NotBefore")),
            not_after=_time(detail.get("NotAfter")),
            failure=detail.get("FailureReason") or detail.get("RevocationReason") or "",
            values=values,
        )

    @property
    def serves(self) -> bool:
        return bool(self.in_use_by) or self.exported

    @property
    def renews(self) -> bool:
        """Whether it is of a kind that ACM renews."""
        return self.managed or self.private

    @property
    def region(self) -> str:
        return arn_region(self.arn)

    @property
    def account(self) -> str:
        return arn_account(self.arn)

    @property
    def expires(self) -> date | None:
        return self.not_after.date() if self.not_after else None

    @property
    def renewal_starts(self) -> date | None:
        """45 days before the end of a 198-day certificate, and 60 before that of a 13-month one."""
        if not self.not_after:
            return None
        long_lived = self.not_before and self.not_after - self.not_before > _LONGEST_SHORT_LIFE
        return self.not_after.date() - timedelta(days=60 if long_lived else 45)

    def __str__(self) -> str:
        return f"the certificate for {self.domain}" + (f" in {self.region}" if self.region else "")


def certificate_from_terraform(attributes: Attributes, from_config: bool = False) -> Values:
    if from_config and attributes.get("domain_name") is not None:
        attributes = {"subject_alternative_names": []} | attributes
    values: Values = CERTIFICATE.from_terraform(attributes, from_config)
    values["options"] = UNKNOWN if values["options"] is None else values["options"]
    values["validation_method"] = text(attributes, "validation_method") or UNKNOWN
    values["validation_option"] = _for_every_name(
        values["validation_option"], values["subject_alternative_names"]
    )
    return values


def _for_every_name(options: Any, names: Any) -> Any:
    """ACM has a validation option for each name, and Terraform only those that were written."""
    if options is UNKNOWN or names is UNKNOWN or not options:
        return UNKNOWN
    return Keyed(dict.fromkeys(names, UNKNOWN) | options)


def validation_records_in(attributes: Attributes) -> tuple[ValidationRecord, ...]:
    """Those that a state or a resolved plan holds for a certificate."""
    records = {
        _record(*parts)
        for option in blocks(attributes, "domain_validation_options")
        if all(
            parts := [
                text(option, name)
                for name in ("domain_name", "resource_record_name", "resource_record_value")
            ]
        )
    }
    return tuple(sorted(records))


def validated_domain(key: RecordKey, values: Values) -> str | None:
    """The domain that a record proves control of, if it is one of ACM's."""
    if key.type != "CNAME" or not key.name.startswith("_") or values["records"] is UNKNOWN:
        return None
    label, _, domain = key.name.partition(".")
    if _VALIDATION_LABEL.fullmatch(label) or any(map(is_validation_target, values["records"])):
        return domain
    return None


def is_validation_target(name: str) -> bool:
    return _VALIDATION_DOMAIN in name


def _record(domain: str, name: str, value: str) -> ValidationRecord:
    return ValidationRecord(
        without_wildcard(canonical_name(domain)), canonical_name(name), canonical_name(value)
    )


def _time(value: object) -> datetime | None:
    return datetime.fromisoformat(value) if isinstance(value, str) else None
