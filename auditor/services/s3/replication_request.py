"""The request that writes a bucket's replication, from either of the two resources that can."""

from typing import Any

from auditor.model.attributes import Attributes, block, blocks
from auditor.model.diff import Values
from auditor.model.unknown import UNKNOWN
from auditor.model.versions import VersionRange
from auditor.services.members import sent_block, sent_blocks, sent_flag, sent_number, sent_text
from auditor.services.request import Members, Request
from auditor.services.s3.replication import replication_from_terraform, stand_alone_form
from auditor.services.s3.replication_rules import replication_rules, rewrite_rules
from auditor.services.s3.resources import INLINE, bucket_in
from auditor.services.tags import tag_map
from auditor.terraform.change import Change

_PUT = ("s3", "PutBucketReplication")
_INLINE_IS_WRITABLE_AGAIN = (4, 9, 0)


def _status(setting: Attributes) -> Members:
    return {"Status": sent_text(setting, "status")}


def _minutes(setting: Attributes, default: int | None = None) -> Members:
    minutes = sent_number(setting, "minutes", even_zero=True)
    return {"Minutes": default if minutes is None else minutes}


def _tags(value: object) -> Any:
    tags = tag_map(value)
    if tags is UNKNOWN:
        return UNKNOWN
    return [{"Key": key, "Value": item} for key, item in tags.items() if not key.startswith("aws:")] or None


def _rule(rule: Attributes, scope: Any) -> Members:
    """What the two forms share. A filter selects S3's second schema, and without one the first is sent."""
    members = {"ID": sent_text(rule, "id"), "Status": sent_text(rule, "status"), "Filter": scope}
    if scope is None:
        return members | {"Prefix": sent_text(rule, "prefix")}
    priority = sent_number(rule, "priority")
    return members | {"Priority": 0 if priority is None else priority}


def _destination(destination: Attributes) -> Members:
    return {
        "Bucket": sent_text(destination, "bucket"),
        "StorageClass": sent_text(destination, "storage_class"),
        "AccessControlTranslation": sent_block(
            destination, "access_control_translation", lambda found: {"Owner": sent_text(found, "owner")}
        ),
    }


def _stand_alone_filter(scope: Attributes) -> Members:
    """`tag` beats `and`, which beats `prefix`."""
    tag = sent_block(scope, "tag", lambda found: {"Key": sent_text(found, "key")})
    if tag is not None:
        return {"Tag": tag}
    both = sent_block(
        scope, "and", lambda found: {"Prefix": sent_text(found, "prefix"), "Tags": _tags(found.get("tags"))}
    )
    return {"Prefix": sent_text(scope, "prefix")} if both is None else {"And": both}


def _stand_alone_destination(destination: Attributes) -> Members:
    def key(found: Attributes) -> Members:
        return {"ReplicaKmsKeyID": sent_text(found, "replica_kms_key_id")}

    def metrics(found: Attributes) -> Members:
        return _status(found) | {"EventThreshold": sent_block(found, "event_threshold", _minutes)}

    def time_control(found: Attributes) -> Members:
        return _status(found) | {"Time": sent_block(found, "time", _minutes)}

    return _destination(destination) | {
        "Account": sent_text(destination, "account"),
        "EncryptionConfiguration": sent_block(destination, "encryption_configuration", key),
        "Metrics": sent_block(destination, "metrics", metrics),
        "ReplicationTime": sent_block(destination, "replication_time", time_control),
    }


def _stand_alone_criteria(criteria: Attributes) -> Members | None:
    members = {
        "SseKmsEncryptedObjects": sent_block(criteria, "sse_kms_encrypted_objects", _status),
        "ReplicaModifications": sent_block(criteria, "replica_modifications", _status),
    }
    # In a list, the provider takes an empty block for none.
    return None if all(member is None for member in members.values()) else members


def _stand_alone_rule(rule: Attributes) -> Members:
    return _rule(rule, sent_block(rule, "filter", _stand_alone_filter)) | {
        "Destination": sent_block(rule, "destination", _stand_alone_destination),
        "DeleteMarkerReplication": sent_block(rule, "delete_marker_replication", _status),
        "ExistingObjectReplication": sent_block(rule, "existing_object_replication", _status),
        "SourceSelectionCriteria": sent_block(rule, "source_selection_criteria", _stand_alone_criteria),
    }


def _inline_filter(scope: Attributes) -> Members:
    tags, prefix = _tags(scope.get("tags")), sent_text(scope, "prefix")
    if tags is None:
        return {"Prefix": prefix}
    return {"And": {"Prefix": "" if prefix is None else prefix, "Tags": tags}}


def _inline_destination(destination: Attributes) -> Members:
    key = sent_text(destination, "replica_kms_key_id")
    return _destination(destination) | {
        "Account": sent_text(destination, "account_id"),
        "EncryptionConfiguration": key if key is None or key is UNKNOWN else {"ReplicaKmsKeyID": key},
        "Metrics": sent_block(destination, "metrics", lambda found: _inline_timed(found, "EventThreshold")),
        "ReplicationTime": sent_block(
            destination, "replication_time", lambda found: _inline_timed(found, "Time")
        ),
    }


def _inline_timed(setting: Attributes, duration: str) -> Members:
    """Its minutes are always sent."""
    status = sent_text(setting, "status")
    return {"Status": "Enabled" if status is None else status, duration: _minutes(setting, default=15)}


def _inline_criteria(criteria: Attributes) -> Members:
    def encrypted(found: Attributes) -> Members:
        enabled = sent_flag(found, "enabled")
        if enabled is UNKNOWN:
            return {"Status": UNKNOWN}
        return {"Status": "Enabled" if enabled else "Disabled"}

    return {"SseKmsEncryptedObjects": sent_block(criteria, "sse_kms_encrypted_objects", encrypted)}


def _inline_rule(rule: Attributes) -> Members:
    scope = sent_block(rule, "filter", _inline_filter)
    members = _rule(rule, scope) | {
        "Destination": sent_block(rule, "destination", _inline_destination),
        "SourceSelectionCriteria": sent_block(rule, "source_selection_criteria", _inline_criteria),
    }
    if scope is UNKNOWN:
        members["DeleteMarkerReplication"] = UNKNOWN
    elif scope is not None:
        markers = sent_text(rule, "delete_marker_replication_status")
        members["DeleteMarkerReplication"] = {"Status": "Disabled" if markers is None else markers}
    return members


def _put(bucket: str, holder: Attributes, rules: Any) -> Members:
    config = {"Role": sent_text(holder, "role"), "Rules": rules}
    return {"Bucket": bucket or UNKNOWN, "ReplicationConfiguration": config}


def _stand_alone(change: Change, _provider: VersionRange) -> Members:
    return _put(bucket_in(change.after), change.after, sent_blocks(change.after, "rule", _stand_alone_rule))


def _from_inline_block(bucket: Attributes) -> Members | None:
    inline = block(bucket, INLINE)
    return _put(bucket_in(bucket), inline, sent_blocks(inline, "rules", _inline_rule)) if inline else None


def _inline(change: Change, _provider: VersionRange) -> Members | None:
    return _from_inline_block(change.after) if change.creates or INLINE in change.altered else None


def _may_rewrite(change: Change, provider: VersionRange) -> bool:
    """Whether an update of something else can send the replication that the bucket's state mirrors."""
    if change.creates or INLINE in change.altered or not blocks(change.before, INLINE):
        return False
    return provider.within(_INLINE_IS_WRITABLE_AGAIN, None) is not False


def _rewritten(change: Change, provider: VersionRange) -> Members | None:
    return _from_inline_block(change.before) if _may_rewrite(change, provider) else None


def _inline_values(bucket: Attributes, from_config: bool) -> Values:
    return replication_from_terraform(stand_alone_form(bucket) or {}, from_config)


STAND_ALONE_REQUEST = Request(
    operation=_PUT, build=_stand_alone, rules=replication_rules("rule"), resends=replication_from_terraform
)
INLINE_REQUEST = Request(
    operation=_PUT, build=_inline, rules=replication_rules(INLINE), resends=_inline_values
)
REWRITE_REQUEST = Request(operation=None, build=_rewritten, rules=rewrite_rules(INLINE))
