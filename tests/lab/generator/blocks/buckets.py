"""Buckets, their replication and their websites."""

from dataclasses import dataclass, field

from ..hcl import Body, Nested, nested
from ..stack import Block, Scope

FILTERS = ["none", "old_prefix", "empty", "prefix", "tag", "and"]
ODD_FILTERS = ["both_prefixes", "prefix_and_tag", "empty_prefix", "and_prefix_only"]
_TIMED = {"replication_time": nested(status="Enabled", time=nested(minutes=15))}
_MEASURED = {"metrics": nested(status="Enabled", event_threshold=nested(minutes=15))}
_ENCRYPTED = {"source_selection_criteria": nested(sse_kms_encrypted_objects=nested(status="Enabled"))}
_KEYED = {
    "encryption_configuration": nested(replica_kms_key_id="arn:aws:kms:us-east-1:111111111111:key/copy")
}
_HANDED_OVER = {"access_control_translation": nested(owner="Destination")}
EXTRAS: dict[str | None, tuple[Body, Body]] = {
    "timed": ({}, _TIMED | _MEASURED),
    "timed_unmeasured": ({}, _TIMED),
    "encrypted": (_ENCRYPTED, _KEYED),
    "encrypted_without_key": (_ENCRYPTED, {}),
    "handed_over": ({}, _HANDED_OVER | {"account": "111111111111"}),
    "handed_to_nobody": ({}, _HANDED_OVER),
}
"""What each adds to the rule, and to its destination."""


@dataclass
class Rule:
    id: str | None
    target: int
    filter: str = "prefix"
    priority: int | None = None
    markers: str | None = "Disabled"
    storage: str | None = None
    status: str = "Enabled"
    extra: str | None = None
    """Of `EXTRAS`, which only a stand-alone rule is written with."""

    def body(self, scope: Scope, inline: bool) -> Body:
        prefix, tags = f"{self.id or 'all'}/", {"Keep": "yes"}
        tag: Body = {"tags": tags} if inline else {"tag": nested(key="Keep", value="yes")}
        selection: dict[str, Body] = {
            "empty": {},
            "empty_prefix": {"prefix": ""},
            "prefix": {"prefix": prefix},
            "both_prefixes": {"prefix": prefix},
            "tag": tag,
            "prefix_and_tag": {"prefix": prefix, **tag},
            "and": {"prefix": prefix, "tags": tags} if inline else {"and": nested(prefix=prefix, tags=tags)},
            "and_prefix_only": {"prefix": prefix} if inline else {"and": nested(prefix=prefix)},
        }
        body: Body = {
            "id": self.id,
            "status": self.status,
            "priority": self.priority,
            "prefix": prefix if self.filter in ("old_prefix", "both_prefixes") else None,
            "filter": Nested([selection[self.filter]]) if self.filter in selection else None,
            "destination": nested(bucket=scope.ref(self.target, "@.arn"), storage_class=self.storage),
        }
        if inline:
            return body | {
                "delete_marker_replication_status": "Enabled" if self.markers == "Enabled" else None
            }
        of_rule, of_destination = EXTRAS.get(self.extra, ({}, {}))
        body["destination"][0].update(of_destination)
        return body | of_rule | {"delete_marker_replication": self.markers and nested(status=self.markers)}


ROLE = "arn:aws:iam::111111111111:role/replication"


@dataclass(kw_only=True)
class Bucket(Block):
    TYPE = "aws_s3_bucket"
    bucket: str
    versioned_inline: bool = False
    tag: str | None = None
    rules: list[Rule] = field(default_factory=list)

    def needs(self) -> list[int]:
        return [rule.target for rule in self.rules]

    def body(self, scope: Scope) -> Body:
        rules = Nested(rule.body(scope, inline=True) for rule in self.rules)
        return {
            "bucket": self.bucket,
            "tags": self.tag and {"Team": self.tag},
            "versioning": nested(enabled=True) if self.versioned_inline else None,
            "replication_configuration": nested(role=ROLE, rules=rules) if rules else None,
        }


@dataclass(kw_only=True)
class Versioning(Block):
    TYPE = "aws_s3_bucket_versioning"
    bucket: int
    status: str = "Enabled"

    def needs(self) -> list[int]:
        return [self.bucket]

    def body(self, scope: Scope) -> Body:
        self.in_eu = scope.stack.blocks[self.bucket].in_eu
        return {
            "bucket": scope.ref(self.bucket, "@.id"),
            "versioning_configuration": nested(status=self.status),
        }


@dataclass(kw_only=True)
class Replication(Block):
    TYPE = "aws_s3_bucket_replication_configuration"
    bucket: int
    rules: list[Rule]

    def needs(self) -> list[int]:
        return [self.bucket, *(rule.target for rule in self.rules)]

    def body(self, scope: Scope) -> Body:
        rules = Nested(rule.body(scope, inline=False) for rule in self.rules)
        return {"bucket": scope.ref(self.bucket, "@.id"), "role": ROLE, "rule": rules}


@dataclass(kw_only=True)
class Website(Block):
    TYPE = "aws_s3_bucket_website_configuration"
    bucket: int

    def needs(self) -> list[int]:
        return [self.bucket]

    def body(self, scope: Scope) -> Body:
        return {"bucket": scope.ref(self.bucket, "@.id"), "index_document": nested(suffix="index.html")}

    def as_alias(self, scope: Scope) -> tuple[str, str]:
        return scope.ref(self.uid, "@.website_domain"), scope.ref(self.bucket, "@.hosted_zone_id")
