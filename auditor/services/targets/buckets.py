"""The buckets behind S3's endpoints, and whether they exist."""

import re
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from auditor.aws.errors import AwsError
from auditor.aws.facts import Facts
from auditor.aws.gateway import Aws
from auditor.model.presence import ABSENT, Reading

_ENDPOINT = re.compile(
    r"(?:(?P<bucket>.+)\.)?s3(?P<website>-website)?(?:\.dualstack)?"
    r"(?:[.-][a-z]+(?:-[a-z]+)+-\d+)?\.amazonaws\.com(?:\.cn)?"
)


@dataclass(frozen=True, slots=True)
class Endpoint:
    bucket: str | None
    """The one in its name. An alias's endpoint has none."""
    website: bool


def s3_endpoint(name: str) -> Endpoint | None:
    """What a host name says, if it is one of S3's public endpoints."""
    found = _ENDPOINT.fullmatch(name) if ".amazonaws.com" in name else None
    return Endpoint(found["bucket"], bool(found["website"])) if found else None


@dataclass(frozen=True)
class BucketRead:
    """Whether anyone has a bucket of this name. S3 tells that to every caller, with no permission."""

    name: str

    def fetch(self, live: Facts) -> None:
        live.learn(("bucket-exists", self.name), self._read, optional=True)

    def get(self, live: Facts) -> Reading[Any]:
        return live.get("bucket-exists", self.name)

    def _read(self, aws: Aws) -> Reading[Any]:
        try:
            aws.call(aws.accounts[0], "s3", "HeadBucket", Bucket=self.name)
        except AwsError as error:
            if error.status == HTTPStatus.NOT_FOUND:
                return ABSENT
            if not error.denied and not error.region_disabled:
                raise
        return {}
