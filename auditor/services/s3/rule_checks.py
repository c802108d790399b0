"""What S3 refuses of a stand-alone resource's rules. A `filter` selects its second schema."""

from collections.abc import Iterator

from auditor.model.attributes import Attributes, block, blocks, is_set, text
from auditor.model.keys import ReplicationKey
from auditor.model.unknown import UNKNOWN, is_known
from auditor.services.simulated import Refusal


def check_rules(key: ReplicationKey, attributes: Attributes) -> None:
    rules = [rule for rule in blocks(attributes, "rule") if _can_be_judged(rule)]
    for rule in rules:
        label = f"rule {text(rule, 'id')}" if text(rule, "id") else "a rule"
        for fault, fix in _faults(rule):
            raise Refusal(key, f"{label} {fault}", fix, "rule")
    priorities = [text(rule, "priority") or "0" for rule in rules if blocks(rule, "filter")]
    if len(set(priorities)) < len(priorities):
        raise Refusal(key, "two rules have the same priority", "Give each a priority of its own.", "rule")


def _can_be_judged(rule: Attributes) -> bool:
    steering = [rule.get("delete_marker_replication"), rule.get("priority")]
    return is_known(steering) and rule.get("filter") is not UNKNOWN


def _faults(rule: Attributes) -> Iterator[tuple[str, str]]:
    filters, markers = blocks(rule, "filter"), blocks(rule, "delete_marker_replication")
    if filters and not markers:
        yield (
            "has a filter and no delete_marker_replication",
            'Add delete_marker_replication { status = "Disabled" } to it.',
        )
    if markers and not filters:
        yield (
            "has delete_marker_replication and no filter",
            "Add a filter block to it, and move any prefix there.",
        )
    by_tag = any(blocks(scope, "tag") or is_set(block(scope, "and"), "tags") for scope in filters)
    if by_tag and any(text(setting, "status") == "Enabled" for setting in markers):
        yield (
            "filters by tag, and S3 cannot replicate delete markers by tag",
            'Set its delete_marker_replication to "Disabled".',
        )
    if text(block(rule, "existing_object_replication"), "status") == "Enabled":
        yield (
            "has existing_object_replication, which S3 no longer takes",
            "Delete that block, and copy existing objects with S3 Batch Replication.",
        )
