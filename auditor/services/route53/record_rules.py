"""What Route 53 refuses when a record is written."""

import re
from collections.abc import Iterable

from auditor.model.attributes import blocks, text, texts
from auditor.model.diff import Values
from auditor.model.keys import RecordKey, RecordListKey
from auditor.model.names import is_under
from auditor.services.route53.exclusive import listed_api_records
from auditor.services.route53.record import routing
from auditor.services.route53.record_values import QUOTED_TYPES, as_sent, character_strings
from auditor.services.route53.zone import Zone
from auditor.services.simulated import Refusal
from auditor.terraform.change import Change

_LONGEST_STRING = 255
_QUOTED_STRINGS = re.compile(r'\s*(?:"(?:[^"\\]|\\.)*"\s*)+', re.DOTALL)


def check_instance_key(change: Change, key: RecordKey, certificate: Change | None) -> None:
    """`for_each` over a new certificate's options has its names as written, and ACM lowers them."""
    name = change.key
    if isinstance(name, str) and name != name.lower() and certificate and certificate.creates:
        written = [
            text(certificate.after, "domain_name"),
            *texts(certificate.after, "subject_alternative_names"),
        ]
        if name in written:
            reason = (
                f"ACM stores {name} in lower case, "
                "so for_each no longer has that key when the record is written"
            )
            raise Refusal(key, reason, f"Write the names of {certificate.address} in lower case.")


def check_text(change: Change, key: RecordKey) -> None:
    for value in texts(change.after, "records") if key.type in QUOTED_TYPES else ():
        sent = as_sent(key.type, value)
        if not _QUOTED_STRINGS.fullmatch(sent) and re.search(r'^"|"$', value):
            reason = "a value brings quotes of its own, and the provider adds another pair"
            raise Refusal(key, reason, "Take the outer quotes off the value.", "records")
        if any(len(string) > _LONGEST_STRING for string in character_strings(sent)):
            reason = (
                f"a value has more than {_LONGEST_STRING} characters "
                "in one string, and the provider never splits it"
            )
            fix = f'Put \\"\\" into the value at least every {_LONGEST_STRING} characters.'
            raise Refusal(key, reason, fix, "records")


def check_list(change: Change, zone: Zone, listed: Iterable[RecordKey]) -> None:
    """An exclusive list does not see the zone's own records, and sends its values as they are written."""
    key = RecordListKey(zone.id)
    for own in filter(zone.is_built_in, listed):
        reason = f"it lists {own}, which the provider does not see and so tries to create"
        raise Refusal(
            key, reason, "Take the apex NS and SOA off the list; they are never swept.", "resource_record_set"
        )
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
            fix = (
                "Take two applies: change the routing policy in place while the name "
                "has one record, and add or remove the others in the other apply."
            )
            raise Refusal(key, reason, fix, "set_identifier")
