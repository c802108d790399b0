"""Follow a listing to its end. botocore's paginators cannot be paced or retried page by page."""

from collections.abc import Iterator, Mapping
from typing import Any

from auditor.aws.call import Call
from auditor.aws.errors import ErrorKind
from auditor.aws.identities import Identity
from auditor.aws.operations import BY_NAME
from auditor.aws.transport import Transport


def follow(
    transport: Transport,
    identity: Identity,
    service: str,
    operation: str,
    region: str | None,
    params: Mapping[str, Any],
) -> Iterator[dict[str, Any]]:
    seen: set[tuple[tuple[str, str], ...]] = set()
    while True:
        page = transport.call(identity, service, operation, region, params)
        listing = BY_NAME[service, operation]
        if listing.paging is None:
            yield page
            return
        holder = page[listing.paging.within] if listing.paging.within else page
        names = listing.paging.markers
        marker = tuple((name, holder[member]) for name, member in names.items() if holder.get(member))
        truncated = holder.get("IsTruncated", bool(marker))
        yield page
        if not truncated:
            return
        if not marker or marker in seen:
            code = "RepeatedMarker" if marker else "MissingMarker"
            raise Call(identity, listing, region, params).error(code, ErrorKind.GARBLED)
        seen.add(marker)
        params = {name: value for name, value in params.items() if name not in names} | dict(marker)
