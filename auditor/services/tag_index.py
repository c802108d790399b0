"""Confirm the states' tags a hundred resources at a time, with the Resource Groups Tagging API.

Its index can lag behind the services. So it may only agree with a state: any difference is asked of the
resource's own service, as is everything when the index cannot be read.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import chain, islice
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
_A_CALL = 100

FEW = 5
"""So many objects are read one by one within the rate limits' bursts, and a shortcut would gain nothing."""

Tags = list[dict[str, str]]
_Place = tuple[str, str]
"""An account and a region, as an ARN has them."""


class TagIndex:
    def __init__(self, arns: Iterable[str], stored: Mapping[str, Attributes], account: str = "") -> None:
        """The ARNs are of one type. `account` is that of those that name none."""
        self._stored = stored
        self._account = account
        self._answers: Memo[dict[str, Tags]] = Memo()
        by_place = defaultdict(list)
        for arn in sorted(stored.keys() & set(arns)):
            by_place[_place(arn)].append(arn)
        self._by_place = {place: together for place, together in by_place.items() if len(together) > FEW}

    def load(self, aws: Aws) -> None:
        """Ask now, so that no later read waits for it."""
        aws.each(partial(self._indexed, aws), self._by_place)

    def confirmed(self, aws: Aws, arn: str) -> Tags | None:
        """The resource's tags, if the index has just those that its state has."""
        tags = self._indexed(aws, _place(arn)).get(arn) if _place(arn) in self._by_place else None
        return tags if tags is not None and tags_from_api(tags) == self._in_state(arn) else None

    def or_else(self, arn: str, ask: Callable[[Aws], Reading[Any]]) -> Callable[[Aws], Reading[Any]]:
        """A read of the resource's tags that calls `ask` unless the index confirms them."""

        def read(aws: Aws) -> Reading[Any]:
            tags = self.confirmed(aws, arn)
            return ask(aws) if tags is None else tags

        return read

    def _in_state(self, arn: str) -> object:
        return tags_from_terraform(self._stored[arn], False)

    def _indexed(self, aws: Aws, place: _Place) -> dict[str, Tags]:
        def ask() -> dict[str, Tags]:
            try:
                found = self._ask(aws, place)
            except AwsError:
                return {}
            # It leaves out what has never had a tag.
            return {arn: found.get(arn, []) for arn in self._by_place[place]}

        return self._answers.get(place, ask)

    def _ask(self, aws: Aws, place: _Place) -> dict[str, Tags]:
        """By type where few of the resources have tags, since only those fill its pages; else by ARN."""
        arns, account = self._by_place[place], place[0] or self._account
        region = place[1] or aws.global_region(account)
        pages = partial(aws.pages, account, _GET_RESOURCES.service, _GET_RESOURCES.name, region)
        batches = [arns[start : start + _A_CALL] for start in range(0, len(arns), _A_CALL)]
        if sum(self._in_state(arn) != {} for arn in arns) // _A_CALL + 1 < len(batches):
            # The account may have many more than the states, so it gets no more calls than the other way.
            by_type = pages(ResourceTypeFilters=[_type_of(arns[0])], ResourcesPerPage=_A_CALL)
            read = list(islice(by_type, len(batches)))
            if read and not read[-1].get("PaginationToken"):
                return _tags_on(read)
        answers = aws.each(lambda batch: list(pages(ResourceARNList=batch)), batches)
        return _tags_on(chain.from_iterable(answers))


def _place(arn: str) -> _Place:
    return arn_account(arn), arn_region(arn)


def _type_of(arn: str) -> str:
    """As a filter spells it: `cloudfront:distribution`."""
    parts = arn.partition("/")[0].split(":")
    return f"{parts[2]}:{parts[-1]}"


def _tags_on(pages: Iterable[dict[str, Any]]) -> dict[str, Tags]:
    found = (item for page in pages for item in page["ResourceTagMappingList"])
    return {item["ResourceARN"]: item.get("Tags", []) for item in found}
