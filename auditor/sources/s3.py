"""States in S3, with their locks and earlier versions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import structlog

from auditor.aws.errors import AwsError
from auditor.aws.gateway import Aws
from auditor.model.errors import InputError
from auditor.model.keys import arn_region
from auditor.model.settings import Access, StateSource
from auditor.sources.model import Found, Origin, SourceDenied, StateVersion

log = structlog.get_logger()

WORKSPACE_PREFIX = "env:"
_IN_WORKSPACE = re.compile(rf"{WORKSPACE_PREFIX}/([^/]+)/(.+)", re.DOTALL)
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*"}
_ABSENT = {"404", "NoSuchKey", "NotFound"}
# A backend's key can have any name, so a pattern takes everything but what is plainly something else.
_NO_STATE = (
    "/",
    "$folder$",
    ".tflock",
    ".backup",
    ".bak",
    "tfplan",
    ".plan",
    ".tfvars",
    ".zip",
    ".log",
    ".md",
    ".txt",
)
# One apply saves its state several times, and CloudTrail's clock is not S3's.
_VERSIONS_EACH_SIDE = 2


@dataclass(frozen=True, slots=True)
class Bucket:
    aws: Aws
    name: str
    access: Access | None
    region: str | None = None

    def call(self, operation: str, **parameters: str) -> Any:
        return self.aws.call(self.access, "s3", operation, self.region, Bucket=self.name, **parameters)

    def listing(self, operation: str, member: str, prefix: str) -> Iterator[Any]:
        for page in self.aws.pages(
            self.access, "s3", operation, self.region, Bucket=self.name, Prefix=prefix
        ):
            yield from page.get(member, ())


class S3State(Origin):
    def __init__(self, bucket: Bucket, key: str, lock_table: str | None = None) -> None:
        url = f"s3://{bucket.name}/{key}"
        super().__init__(url, url)
        self.bucket, self.key, self.lock_table = bucket, key, lock_table
        self._etag: str | None = None

    def read(self) -> tuple[bytes, bool]:
        try:
            reply = self.bucket.call("GetObject", Key=self.key)
        except AwsError as error:
            raise _explained(self.name, error) from None
        self._etag = reply.get("ETag")
        return reply["Body"], self._locked()

    def changed(self) -> bool:
        try:
            if self.bucket.call("HeadObject", Key=self.key).get("ETag") != self._etag:
                return True
        except AwsError as error:
            if error.code in _ABSENT:
                return True
            log.warning("could not check whether the state changed", state=self.name, code=error.code)
        return self._locked()

    def earlier(self, around: datetime | None) -> Iterator[StateVersion]:
        try:
            for version in self._versions_near(around):
                reply = self.bucket.call("GetObject", Key=self.key, VersionId=version["VersionId"])
                name = f"{self.name}?versionId={version['VersionId']}"
                yield StateVersion(name, version["LastModified"], reply["Body"])
        except AwsError as error:
            raise _explained(self.name, error) from None

    def _versions_near(self, moment: datetime | None) -> list[Any]:
        before, after = [], []
        # Newest first, and ahead of the longer keys that share the prefix, such as the lock's.
        for version in self.bucket.listing("ListObjectVersions", "Versions", self.key):
            if version["Key"] != self.key:
                break
            if version["LastModified"] > moment if moment else version["IsLatest"]:
                after.append(version)
            else:
                before.append(version)
            if len(before) == _VERSIONS_EACH_SIDE:
                break
        near = after[-_VERSIONS_EACH_SIDE:] + before if moment else before[:1]
        unversioned = all(version["VersionId"] == "null" and version["IsLatest"] for version in near)
        return [] if unversioned else near[::-1]

    def _locked(self) -> bool:
        return self._has_lock_file() or self._has_lock_item()

    def _has_lock_file(self) -> bool:
        try:
            self.bucket.call("HeadObject", Key=f"{self.key}.tflock")
        except AwsError as error:
            # Without s3:ListBucket, S3 denies a key that is merely absent.
            if error.code not in _ABSENT and not error.denied:
                log.warning("could not check the state's lock file", state=self.name, code=error.code)
            return False
        return True

    def _has_lock_item(self) -> bool:
        if not self.lock_table:
            return False
        bucket = self.bucket
        try:
            return "Item" in bucket.aws.call(
                bucket.access,
                "dynamodb",
                "GetItem",
                arn_region(self.lock_table) or bucket.region,
                TableName=self.lock_table,
                Key={"LockID": {"S": f"{bucket.name}/{self.key}"}},
                ConsistentRead=True,
            )
        except AwsError as error:
            log.warning("could not check the state's lock table", state=self.name, code=error.code)
            return False


def find_in_s3(source: StateSource, aws: Aws) -> list[Found]:
    url = source.source
    name, _, pattern = url.partition("://")[2].partition("/")
    if not re.fullmatch(r"[\w.-]{3,255}", name, re.ASCII):
        shown = f"s3://{name.rpartition('@')[2]}"
        raise InputError(shown, "does not name a bucket", "Write s3://BUCKET/KEY or s3://BUCKET/PREFIX/**.")
    bucket = Bucket(aws, name, source.access)
    if not pattern or pattern.endswith("/"):
        pattern += "**"
    try:
        keys = _matching_keys(bucket, pattern) if "*" in pattern else [pattern]
    except AwsError as error:
        raise _explained(url, error) from None
    return [
        Found(S3State(bucket, key, source.lock_table), workspace=_split_workspace(key)[0]) for key in keys
    ]


def _matching_keys(bucket: Bucket, pattern: str) -> list[str]:
    prefix = pattern.partition("*")[0]
    keys = set(_keys(bucket, prefix))
    if prefix and not prefix.startswith(WORKSPACE_PREFIX):
        keys.update(_workspace_keys(bucket))
    fits = _compile(pattern).fullmatch
    return sorted(
        key
        for key in keys
        if not (pattern.endswith("*") and key.endswith(_NO_STATE))
        and (fits(key) or fits(_split_workspace(key)[1]))
    )


def _keys(bucket: Bucket, prefix: str) -> list[str]:
    return [item["Key"] for item in bucket.listing("ListObjectsV2", "Contents", prefix)]


def _workspace_keys(bucket: Bucket) -> list[str]:
    try:
        return _keys(bucket, f"{WORKSPACE_PREFIX}/")
    except AwsError as error:
        if not error.denied:
            raise
        # A role that is confined to its prefix has no workspaces.
        log.warning("not allowed to list workspaces", prefix=f"s3://{bucket.name}/{WORKSPACE_PREFIX}/")
        return []


def _split_workspace(key: str) -> tuple[str | None, str]:
    found = _IN_WORKSPACE.fullmatch(key)
    return (found[1], found[2]) if found else (None, key)


def _compile(pattern: str) -> re.Pattern[str]:
    parts = re.split(r"(\*\*/|\*\*|\*)", re.sub(r"\*{3,}", "**", pattern))
    return re.compile("".join(_WILDCARDS.get(part) or re.escape(part) for part in parts), re.DOTALL)


def _explained(name: str, error: AwsError) -> InputError:
    if error.code in _ABSENT:
        return InputError(name, "does not exist", "Check the key. For all the keys under a prefix, add /**.")
    if error.code == "NoSuchBucket":
        return InputError(name, "is in a bucket that does not exist", "Check the bucket's name.")
    problem = error.problem()
    return SourceDenied(name, problem.message.rstrip("."), problem.fix, problem.action)
