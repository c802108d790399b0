"""What Route 53 refuses when a record is written."""

import re

from auditor.model.attributes import Attributes, blocks, flag, text, texts
from auditor.model.diff import Values
from auditor.model.keys import Key, RecordKey, RecordListKey
from auditor.model.names import is_under
from auditor.services.route53.exclusive import listed_api_records
from auditor.services.route53.record import routing
from auditor.services.route53.record_values import QUOTED_TYPES, as_sent, character_strings
from auditor.services.route53.zone import Zone
from auditor.services.world import Refusal, is_placeholder
from auditor.terraform.address import local_address
from auditor.terraform.change import Change
from auditor.terraform.snippets import import_block

_LONGEST_STRING = 255
_QUOTED_STRINGS = re.compile(r'\s*(?:"(?:[^"\\]|\\.)*"\s*)+', re.DOTALL)


def import_id(key: Key, attributes: Attributes) -> str:
    """A record is imported under the name as it is written, or the next plan replaces it."""
    if not isinstance(key, RecordKey):
        return str(key)
    name = attributes["name"] if isinstance(attributes.get("name"), str) else key.name
    return "_".join((key.zone_id, name, key.type, *filter(None, [key.set_id])))


def check_instance_key(change: Change, key: RecordKey, certificate: Change | None) -> None:
    """`for_each` over a new certificate's options is planned with its names as written, and ACM lowers them."""
    name = change.key
    if isinstance(name, str) and name != name.lower() and certificate and certificate.creates:
        written = [
            text(certificate.after, "domain_name"),
            *texts(certificate.after, "subject_alternative_names"),
        ]
        if name in written:
            reason = f"ACM stores {name} in lower case, so for_each no longer has that key when the record is written"
            raise Refusal(key, reason, f"Write the names of {certificate.address} in lower case.")


def check_text(change: Change, key: RecordKey) -> None:
    for value in texts(change.after, "records") if key.type in QUOTED_TYPES else ():
        sent = as_sent(key.type, value)
        if not _QUOTED_STRINGS.fullmatch(sent) and re.search(r'^"|"$', value):
            reason = "a value brings quotes of its own, and the provider adds another pair"
            raise Refusal(key, reason, "Take the outer quotes off the value.", "records")
        if any(len(string) > _LONGEST_STRING for string in character_strings(sent)):
            reason = f"a value has more than {_LONGEST_STRING} characters in one string, and the provider never splits it"
            fix = f'Put \\"\\" into the value at least every {_LONGEST_STRING} characters.'
            raise Refusal(key, reason, fix, "records")


def check_list(change: Change, key: RecordListKey) -> None:
    """Unlike a record, an exclusive list sends its values as they are written."""
    for record in listed_api_records(change.after):
        values = [text(item, "Value") for item in blocks(record, "ResourceRecords")]
        if record.get("Type") in QUOTED_TYPES and not all(
            map(_QUOTED_STRINGS.fullmatch, filter(None, values))
        ):
            reason = f"a TXT value of {record.get('Name')} has no quotes, and this resource adds none"
            raise Refusal(key, reason, 'Put \\" at both ends of the value.', "resource_record_set")


def check_place(key: RecordKey, zone: Zone) -> None:
    if not is_under(key.name, zone.name):
        reason = (
            f"the name is outside zone {zone.name}, and ends so like it that the provider does not append it"
        )
        raise Refusal(key, reason, "Write the name in full, or use the zone that it belongs to.", "name")
    if key.type == "CNAME" and key.name == zone.name:
        reason = "a zone's apex cannot be a CNAME"
        raise Refusal(key, reason, "Use an A record with an `alias` block at the apex.", "type")


def check_neighbours(key: RecordKey, values: Values, neighbours: dict[RecordKey, Values]) -> None:
    for other, theirs in neighbours.items():
        if other.type != key.type and "CNAME" in (other.type, key.type):
            reason = f"{other} is there, and a CNAME cannot share its name with another type"
            fix = (
                "Change `type` on the resource that has the name now, which swaps both in one batch, "
                "or remove the other record in an earlier apply."
            )
            raise Refusal(key, reason, fix, "type")
        if other.type == key.type and other != key and (ours := routing(values)) != routing(theirs):
            reason = f"{other} uses {routing(theirs)} routing, which cannot stand beside {ours} routing"
            fix = "Convert the existing resource in place first, and add the other records in a second apply."
            raise Refusal(key, reason, fix, "set_identifier")


def check_free(change: Change, key: RecordKey, taken_by: Change | None, certificate: Change | None) -> None:
    """The key is taken. `taken_by` is the step of this apply that took it, if one did.

    `certificate` is the resource that the record validates, if it does.
    """
    if flag(change.after, "allow_overwrite"):
        return
    if taken_by and taken_by.block == change.block and certificate:
        reason = (
            f"{taken_by.address} writes the same record: a name and its wildcard share one validation record"
        )
        fix = (
            "Create one record for both, by leaving out a wildcard whose plain name is there too. If the "
            "wildcard's instance is already in state, `terraform state rm` it first, or the edit deletes the record."
        )
        raise Refusal(key, reason, fix, snippet=_one_record_per_domain(local_address(certificate.address)))
    if taken_by:
        raise Refusal(key, f"{taken_by.address} creates the same record", "Keep one of the two resources.")
    if change.destroys and change.create_first and text(change.before, "zone_id") == key.zone_id:
        reason = (
            "create_before_destroy makes it create the new record while the old one still has the same key"
        )
        fix = (
            "Take create_before_destroy off this resource and off what depends on it, or undo the edit that "
            "replaces it. Do not add allow_overwrite: the destroy would then delete the record."
        )
        raise Refusal(key, reason, fix)
    if is_placeholder(key.zone_id):
        raise Refusal(key, "Route 53 creates that record with the zone", "Set allow_overwrite = true.")
    fix = "Import the record if it is to be yours. If another resource has it, move it with a `moved` block."
    raise Refusal(
        key,
        "the record exists already",
        fix,
        snippet=import_block(change.address, import_id(key, change.after)),
    )


def _one_record_per_domain(certificate: str) -> str:
    """A `for_each` that keeps today's keys and drops a wildcard whose plain name is there too."""
    options = f"{certificate}.domain_validation_options"
    return (
        "for_each = {\n"
        f"  for option in {options} : option.domain_name => option\n"
        f'  if !contains([for other in {options} : "*.${{other.domain_name}}"], option.domain_name)\n'
        "}"
    )
