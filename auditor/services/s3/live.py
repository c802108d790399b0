"""What S3 holds of replication and versioning. A bucket's name does not say which account has it."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from auditor.aws.errors import AwsError
from auditor.aws.facts import Facts
from auditor.aws.gateway import Aws
from auditor.model.diff import Values
from auditor.model.presence import ABSENT, ELSEWHERE, Missing, Reading, Unread
from auditor.services.fetch_request import FetchRequest
from auditor.services.s3.replication import replication_from_api


class S3:
    def __init__(self, live: Facts) -> None:
        self._live = live
        self._regions: dict[str, str] = {}

    def fetch(self, wants: FetchRequest) -> None:
        self._regions |= wants.bucket_regions
        self._live.each(lambda bucket: self._fetch_replication(bucket, wants), sorted(wants.replications))
        self._live.each(lambda bucket: self._fetch_versioning(bucket, wants), sorted(wants.versioning))

    def replication(self, bucket: str) -> Reading[Values]:
        """Absent both when the bucket has none and when it is gone."""
        reply = self._live.get("replication", bucket)
        if isinstance(reply, Missing):
            return reply
        config = reply.get("ReplicationConfiguration")
        return replication_from_api(config) if config else ABSENT

    def is_gone(self, bucket: str) -> bool:
        return ABSENT in (self._live.get("replication", bucket), self._live.get("versioning", bucket))

    def account(self, bucket: str) -> str | None:
        reply = self._live.get("replication", bucket)
        return None if isinstance(reply, Missing) else str(reply["Account"])

    def versioned(self, bucket: str) -> Reading[bool]:
        reply = self._live.get("versioning", bucket)
        return reply if isinstance(reply, Missing) else bool(reply.get("Status") == "Enabled")

    def _fetch_replication(self, bucket: str, wants: FetchRequest) -> None:
        def read(aws: Aws) -> Reading[Any]:
            owner = wants.bucket_accounts.get(bucket)
            try:
                return self._ask_each_account(
                    aws, "GetBucketReplication", bucket, [owner] if owner else self._live.accounts
                )
            except AwsError as error:
                if error.denied and bucket in wants.buckets_maybe_elsewhere:
                    return ELSEWHERE
                raise

        self._live.learn(("replication", bucket), read)

    def _fetch_versioning(self, bucket: str, wants: FetchRequest) -> None:
        self._live.learn(
            ("versioning", bucket), partial(self._read_versioning, bucket, wants.versioning[bucket])
        )

    def _read_versioning(self, bucket: str, source: str | None, aws: Aws) -> Reading[Any]:
        accounts = [known] if (known := self.account(bucket)) else self._live.accounts
        try:
            return self._ask_each_account(aws, "GetBucketVersioning", bucket, accounts)
        except AwsError as error:
            if not error.denied or known or source is None:
                raise
        # If the same call works on a bucket of ours, the denial was for being another account's.
        own = self._read_versioning(source, None, aws)
        return own if isinstance(own, Unread) else self._live.unread_account or ELSEWHERE

    def _ask_each_account(
        self, aws: Aws, operation: str, bucket: str, accounts: Sequence[str]
    ) -> Reading[Any]:
        denials = []
        for account in accounts:
            try:
                reply = aws.call(account, "s3", operation, self._regions.get(bucket), Bucket=bucket)
            except AwsError as error:
                if error.code == "NoSuchBucket":
                    return ABSENT
                if error.code == "ReplicationConfigurationNotFoundError":
                    return {"Account": account}
                if not error.denied:
                    raise
                denials.append(error)
            else:
                return {**reply, "Account": account}
        raise denials[0]
