"""Confirm the states' tags a hundred resources at a time, with the Resource Groups Tagging API.

Its index can lag behind the services. So it may only agree with a state: any difference is asked of the
resource's own service, as is everything when the index cannot be read.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from auditor.aws.errors import AwsError
from auditor.aws.gateway import Aws
from auditor.aws.memo import Memo
from auditor.aws.operations import Paging, Probe, scan_read
from auditor.model.attributes import Attributes
from auditor.model.keys import arn_account, arn_region
from auditor.model.presence import Reading
from auditor.services.tags import tags_from_api, tags_from_terraform

_GET_RESOURCES = scan_read(
    "resourcegroupstaggingapi",
    "GetResources",
    "ResourceTagMappingList",
    Paging({"PaginationToken": "PaginationToken"}),
    probe=Probe({"ResourcesPerPage": 1}),
    optional=True,
    action="tag:GetResources",
    serves="cloudfront",
)
_ARNS_A_CALL = 100

FEW = 5
"""So many objects are read one by one within the rate limits' bursts, and a shortcut would gain nothing."""

Tags = list[dict[str, str]]


class TagIndex:
    def __init__(self, arns: Iterable[str], stored: Mapping[str, Attributes], account: str = "") -> None:
        """`account` is that of ARNs that name none."""
        self._stored = stored
        self._account = account
        self._answers: Memo[dict[str, Tags] | None] = Memo()
        self._batch_of: dict[str, tuple[str, ...]] = {}
        by_place = defaultdict(list)
        for arn in sorted(stored.keys() & set(arns)):
            by_place[arn_account(arn), arn_region(arn)].append(arn)
        for together in by_place.values():
            if len(together) > FEW:
                for start in range(0, len(together), _ARNS_A_CALL):
                    batch = tuple(together[start : start + _ARNS_A_CALL])
                    self._batch_of |= dict.fromkeys(batch, batch)

    def confirmed(self, aws: Aws, arn: str) -> Tags | None:
        """The resource's tags, if the index has just those that its state has."""
        batch = self._batch_of.get(arn)
        if batch is None:
            return None
        indexed = self._answers.get(batch[0], lambda: self._ask(aws, batch))
        if indexed is None:
            return None
        tags = indexed.get(arn, [])  # it leaves out what has never had a tag
        return tags if tags_from_api(tags) == tags_from_terraform(self._stored[arn], False) else None

    def or_else(self, arn: str, ask: Callable[[Aws], Reading[Any]]) -> Callable[[Aws], Reading[Any]]:
        """A read of the resource's tags that calls `ask` unless the index confirms them."""

        def read(aws: Aws) -> Reading[Any]:
            tags = self.confirmed(aws, arn)
            return ask(aws) if tags is None else tags

        return read

    def _ask(self, aws: Aws, batch: tuple[str, ...]) -> dict[str, Tags] | None:
        account = arn_account(batch[0]) or self._account
        region = arn_region(batch[0]) or aws.global_region(account)
        operation = _GET_RESOURCES
        pages = aws.pages(account, operation.service, operation.name, region, ResourceARNList=list(batch))
        try:
            found = [item for page in pages for item in page["ResourceTagMappingList"]]
        except AwsError:
            return None
        return {item["ResourceARN"]: item.get("Tags", []) for item in found}
