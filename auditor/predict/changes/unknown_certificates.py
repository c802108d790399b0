"""Work out a new certificate's validation records, and whatever is written from them."""

from collections import defaultdict

from auditor.inventory.stack import Stack
from auditor.model.attributes import Attributes, block, blocks, text
from auditor.model.keys import arn_account, arn_region
from auditor.model.names import canonical_name, without_wildcard
from auditor.model.unknown import UNKNOWN, is_known
from auditor.predict.changes.references import References, the_one
from auditor.predict.scenario import Apply
from auditor.services import catalog
from auditor.services.acm.certificate import ValidationRecord, validation_records_in
from auditor.services.acm.resources import certificate_arn_in, requested_names
from auditor.services.cloud import Cloud
from auditor.services.simulated import placeholder
from auditor.terraform.change import Change

_CERTIFICATE, _VALIDATION = catalog.CERTIFICATE.name, catalog.VALIDATION.name
_NAMES = "subject_alternative_names"


def domains_to_validate(change: Change) -> list[str]:
    if not change.creates or text(change.after, "validation_method") != "DNS":
        return []
    return sorted({without_wildcard(canonical_name(name)) for name in requested_names(change.after) or ()})


def resolve_certificates(apply: Apply, peers: References, cloud: Cloud) -> None:
    stored = _stored_records(apply.stack) if peers.written(_CERTIFICATE) else {}
    for change in peers.written(_CERTIFICATE):
        if change.creates and not certificate_arn_in(change.after):
            if isinstance(change.after.get(_NAMES), list) and peers.awaits_apply(change, _NAMES):
                change.awaited = frozenset({_NAMES})
            provider, old = apply.dependencies.provider_arguments(change), certificate_arn_in(change.before)
            region = text(change.after, "region") or text(provider, "region") or arn_region(old)
            account = _account(change, provider, apply.stack, cloud)
            records = [
                _record_for(domain, account, stored[domain], cloud) for domain in domains_to_validate(change)
            ]
            arn = f"arn:aws:acm:{region}:{account}:certificate/{placeholder(change.address)}"
            change.after |= {"arn": arn, "id": arn, "domain_validation_options": list(map(_option, records))}


def _account(change: Change, provider: Attributes, stack: Stack, cloud: Cloud) -> str:
    """That of the certificate before it, else its provider's role's, else the stack's, else the caller's."""
    earlier = certificate_arn_in(change.prior.attributes if change.prior else change.before)
    named = arn_account(earlier) or arn_account(text(block(provider, "assume_role"), "role_arn"))
    return named or stack.only_account or cloud.live.accounts[0]


def _stored_records(stack: Stack) -> dict[str, list[tuple[str, ValidationRecord]]]:
    """By domain, with their accounts. A state still has those of a certificate that is gone."""
    found = defaultdict(list)
    for instance in stack.by_type.get(_CERTIFICATE, ()):
        for record in validation_records_in(instance.attributes):
            found[record.domain].append((arn_account(certificate_arn_in(instance.attributes)), record))
    return found


def _record_for(
    domain: str, account: str, stored: list[tuple[str, ValidationRecord]], cloud: Cloud
) -> ValidationRecord:
    """It equals that of any certificate for the domain in the account. With none, a placeholder stands in."""
    live = [
        (other.account, record)
        for other in cloud.acm.validating(domain)
        for record in other.validation_records
    ]
    known = (record for holder, record in (*stored, *live) if holder == account)
    token = placeholder("token")
    made_up = ValidationRecord(domain, f"_{token}.{domain}", f"_{token}.acm-validations.aws")
    return next((record for record in known if record.domain == domain), made_up)


def _option(record: ValidationRecord) -> Attributes:
    return {
        "domain_name": record.domain,
        "resource_record_name": record.name,
        "resource_record_value": record.value,
    }


def resolve_validation_records(peers: References) -> None:
    unplaced: dict[Change, list[Change]] = defaultdict(list)
    taken: dict[Change, set[str]] = defaultdict(set)
    for change in peers.written(catalog.RECORD.name):
        if change.after.get("name") is not UNKNOWN:
            continue
        certificates = [
            c for c in peers.sources(change, "name", _CERTIFICATE) if validation_records_in(c.after)
        ]
        offers = [(c, record) for c in certificates for record in validation_records_in(c.after)]
        if chosen := _evident(change, offers):
            _write(change, chosen)
            for certificate in certificates:
                taken[certificate].add(chosen.name)
        elif source := the_one(change, certificates):
            unplaced[source].append(change)
    # Records that go by position take the domains that are left, in an order that makes no difference.
    for certificate, changes in unplaced.items():
        records = validation_records_in(certificate.after)
        left = [record for record in records if record.name not in taken[certificate]]
        names = requested_names(certificate.after) or []
        twins = [r for r in records if f"*.{r.domain}" in names and r.domain in names]
        for change, record in zip(changes, [*left, *twins], strict=False):
            _write(change, record)


def _evident(change: Change, offers: list[tuple[Change, ValidationRecord]]) -> ValidationRecord | None:
    """The record that its key names, else the one that it was before, else the only one."""
    records = {record for _, record in offers}
    key = without_wildcard(canonical_name(change.key)) if isinstance(change.key, str) else None
    was = canonical_name(text(change.before, "fqdn"))
    for fitting in ({r for r in records if r.domain == key}, {r for r in records if r.name == was}, records):
        if len(fitting) == 1:
            return fitting.pop()
    return None


def _write(change: Change, record: ValidationRecord) -> None:
    change.after |= {"name": record.name, "type": "CNAME", "records": [record.value]}


def resolve_certificate_users(apply: Apply, peers: References) -> None:
    for change in peers.written(_VALIDATION):
        if change.after.get("certificate_arn") is UNKNOWN:
            sources = peers.sources(change, "certificate_arn", _CERTIFICATE)
            if source := the_one(change, sources, text(change.before, "certificate_arn")):
                change.after["certificate_arn"] = certificate_arn_in(source.after) or UNKNOWN
        _resolve_listed_records(change, apply, peers)
    for change in peers.written(catalog.DISTRIBUTION.name):
        viewer = block(change.after, "viewer_certificate")
        if viewer.get("acm_certificate_arn") is UNKNOWN:
            old = text(block(change.before, "viewer_certificate"), "acm_certificate_arn")
            offers = {
                (text(source.before, name), text(source.after, name))
                for source in peers.sources(change, "viewer_certificate", _CERTIFICATE, _VALIDATION)
                for name in ["arn" if source.type == _CERTIFICATE else "certificate_arn"]
            }
            arns = {new for _, new in offers}
            arns = arns if len(arns) == 1 else {new for was, new in offers if old and was == old}
            if len(arns) == 1 and "" not in arns and blocks(change.after, "viewer_certificate"):
                change.after["viewer_certificate"] = [viewer | {"acm_certificate_arn": arns.pop()}]


def _resolve_listed_records(change: Change, apply: Apply, peers: References) -> None:
    """At most it lists every record that it refers to, which is enough to tell that one is left out."""
    name = "validation_record_fqdns"
    references = apply.dependencies.references(change, name)
    if is_known(change.after.get(name)) or not references or apply.dependencies.hides_dependencies(change):
        return
    records = peers.referred_to(change, name, catalog.RECORD.name)
    names = [text(record.after, "fqdn") for record in records]
    if {record.block for record in records} == references and all(names):
        change.after[name] = names
