"""What S3 holds of replication and versioning."""

from functools import partial
from typing import Any

from auditor.aws.errors import AwsError
from auditor.aws.facts import Facts
from auditor.aws.gateway import Aws
from auditor.model.diff import Values
from auditor.model.presence import ABSENT, ELSEWHERE, Missing, Reading, Unread
from auditor.services.fetch_request import FetchRequest
from auditor.services.s3.calls import (
    GET_REPLICATION,
    GET_VERSIONING,
    ask_each_account,
    can_be_asked_for,
    likeliest_first,
)
from auditor.services.s3.replication import destinations, replication_from_api

_DISABLED_REGION = "DisabledRegion"


class S3:
    def __init__(self, live: Facts) -> None:
        self._live = live
        self._regions: dict[str, str] = {}
        self._likely_accounts: dict[str, str] = {}

    def fetch(self, wants: FetchRequest) -> None:
        self._regions |= wants.bucket_regions
        self._likely_accounts |= wants.likely_bucket_accounts
        buckets = sorted(filter(can_be_asked_for, wants.replications))
        self._live.each(partial(self._fetch_replication, wants), buckets)
        senders = dict(wants.versioning)
        for bucket in sorted(wants.destinations_of):
            if isinstance(replication := self.replication(bucket), dict):
                senders |= dict.fromkeys(destinations(replication), bucket)
        targets = sorted(filter(can_be_asked_for, senders))
        self._live.each(lambda target: self._fetch_versioning(wants, target, senders[target]), targets)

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
        if isinstance(reply, Missing):
            return reply
        return ELSEWHERE if _DISABLED_REGION in reply else bool(reply.get("Status") == "Enabled")

    def disabled_region(self, bucket: str) -> str | None:
        """A destination's region, if the account that replicates to it has not enabled that."""
        reply = self._live.get("versioning", bucket)
        return None if isinstance(reply, Missing) else reply.get(_DISABLED_REGION)

    def _fetch_replication(self, wants: FetchRequest, bucket: str) -> None:
        owner = wants.bucket_accounts.get(bucket)

        def read(aws: Aws) -> Reading[Any]:
            accounts = [owner] if owner else self._accounts_for(bucket)
            try:
                return ask_each_account(aws, GET_REPLICATION, bucket, accounts, self._regions.get(bucket))
            except AwsError as error:
                if error.denied and bucket in wants.buckets_maybe_elsewhere:
                    return ELSEWHERE
                raise

        self._live.learn(("replication", bucket), read)

    def _fetch_versioning(self, wants: FetchRequest, bucket: str, sender: str | None) -> None:
        read = partial(self._read_versioning, bucket, sender)
        self._live.learn(("versioning", bucket), read, optional=bucket in wants.buckets_maybe_elsewhere)

    def _read_versioning(self, bucket: str, source: str | None, aws: Aws) -> Reading[Any]:
        known = self.account(bucket)
        sender = self.account(source) if source else None
        accounts = [known] if known else self._accounts_for(bucket, sender)
        try:
            return ask_each_account(aws, GET_VERSIONING, bucket, accounts, self._regions.get(bucket))
        except AwsError as error:
            if error.region_disabled and sender and _lacks_region(aws, sender, error.region):
                return {_DISABLED_REGION: error.region}
            if not error.denied or known or source is None:
                raise
        # If the same call works on a bucket of ours, the denial was for being another account's.
        own = self._read_versioning(source, None, aws)
        return own if isinstance(own, Unread) else self._live.unread_account or ELSEWHERE

    def _accounts_for(self, bucket: str, otherwise: str | None = None) -> list[str]:
        return likeliest_first(self._live.accounts, self._likely_accounts.get(bucket), otherwise)


def _lacks_region(aws: Aws, account: str, region: str | None) -> bool:
    """An enabled region gives the same answer to a token from the global STS endpoint, so EC2 is asked."""
    try:
        enabled = aws.call(account, "ec2", "DescribeRegions")["Regions"]
    except AwsError:
        return False
    return all(each["RegionName"] != region for each in enabled)
