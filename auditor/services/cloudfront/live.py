"""What CloudFront holds of distributions, in canonical form."""

from collections import Counter, defaultdict
from functools import partial
from typing import Any

from auditor.aws.facts import Facts
from auditor.aws.gateway import Aws
from auditor.model.diff import Values
from auditor.model.keys import arn_account
from auditor.model.names import canonical_name
from auditor.model.presence import ABSENT, ELSEWHERE, Missing, Reading, Unread
from auditor.services.cloudfront import calls
from auditor.services.cloudfront.components import ComponentKey
from auditor.services.cloudfront.distribution import Distribution, distribution_from_api
from auditor.services.cloudfront.operations import LIST_TENANTS
from auditor.services.cloudfront.summaries import config_from_summary
from auditor.services.fetch_request import FetchRequest
from auditor.services.listing import Listing
from auditor.services.tag_index import FEW, TagIndex
from auditor.services.tags import tags_from_api

_TENANTS = Listing(
    "distribution-tenants",
    LIST_TENANTS,
    items=lambda page: page.get("DistributionTenantList", []),
    identify=lambda tenant: tenant["Id"],
)


class CloudFront:
    def __init__(self, live: Facts) -> None:
        self._live = live
        self._unreachable: dict[str, Missing] = {}
        self._indexed: set[str] = set()
        self._has_multi_tenant = False
        self._settings: dict[str, Values] = {}
        self.listed: dict[str, Distribution] = {}
        """By id, once the listing has been wanted."""
        self.by_domain: dict[str, Distribution] = {}
        self.by_alias: dict[str, Distribution] = {}
        self.by_component: dict[ComponentKey, list[Distribution]] = defaultdict(list)
        self.unread_listing: Unread | None = None
        self.tenant_by_name: dict[str, str] = {}
        """The id of the tenant of a multi-tenant distribution that holds each name."""
        self.unread_tenants: Unread | None = None

    def fetch(self, wants: FetchRequest) -> None:
        if wants.distribution_list or not all(map(arn_account, wants.distributions)):
            self._fetch_listings()
        summaries = self._summaries_for(wants)
        tags = TagIndex(wants.distributions, wants.stored)
        self._live.each(partial(self._fetch_one, wants, summaries, tags), sorted(wants.distributions))

    def settings(self, distribution_id: str) -> Reading[Values]:
        if distribution_id not in self._settings:
            config = self._unreachable.get(distribution_id) or self._live.get("distribution", distribution_id)
            if isinstance(config, Missing):
                return config
            self._settings[distribution_id] = distribution_from_api(config)
        tags = tags_from_api(self._live.get("distribution-tags", distribution_id))
        return self._settings[distribution_id] | {"tags": tags}

    def etag(self, distribution_id: str) -> str | None:
        config = self._live.get("distribution", distribution_id)
        return config.get("ETag") if isinstance(config, dict) else None

    def _list(self, account: str, *, optional: bool = False) -> Reading[Any]:
        read = partial(calls.list_distributions, account=account)
        return self._live.learn(("distributions", account), read, optional=optional)

    def _fetch_listings(self) -> None:
        live = self._live
        live.each(self._list, live.accounts)
        self.unread_listing = live.unread_account
        for account in live.accounts:
            summaries = live.get("distributions", account)
            if isinstance(summaries, Unread):
                self.unread_listing = summaries
            elif isinstance(summaries, list) and account not in self._indexed:
                self._indexed.add(account)
                for summary in summaries:
                    self._index(summary)
        if self._has_multi_tenant:
            self._fetch_tenants()

    def _index(self, summary: dict[str, Any]) -> None:
        distribution = Distribution.from_summary(summary)
        self.listed[distribution.id] = self.by_domain[distribution.domain] = distribution
        self.by_alias |= dict.fromkeys(distribution.aliases, distribution)
        for component in distribution.uses:
            self.by_component[component].append(distribution)
        self._has_multi_tenant |= summary.get("ConnectionMode") == "tenant-only"

    def _fetch_tenants(self) -> None:
        _TENANTS.fetch(self._live)
        for account in self._live.accounts:
            tenants = _TENANTS.of_account(self._live, account)
            if isinstance(tenants, Unread):
                self.unread_tenants = tenants
                continue
            for identifier, tenant in tenants.items():
                names = (canonical_name(each["Domain"]) for each in tenant.get("Domains", []))
                self.tenant_by_name |= dict.fromkeys(names, identifier)

    def _summaries_for(self, wants: FetchRequest) -> dict[str, Any]:
        """By ARN, the listings of those accounts where one can save many calls."""
        live = self._live
        if live.offline:
            return {}
        counts = Counter(map(arn_account, wants.distributions & wants.stored.keys()))
        accounts = [account for account, count in counts.items() if count > FEW and account in live.accounts]
        live.each(partial(self._list, optional=True), accounts)
        listings = (live.get("distributions", account) for account in accounts)
        return {item.get("ARN"): item for items in listings if isinstance(items, list) for item in items}

    def _fetch_one(self, wants: FetchRequest, summaries: dict[str, Any], tags: TagIndex, name: str) -> None:
        distribution_id = name.rpartition("/")[2]
        arn = self.listed[name].arn if name in self.listed else name
        account = arn_account(arn)
        if account not in self._live.accounts:
            self._unreachable[distribution_id] = ELSEWHERE if account else self.unread_listing or ABSENT
            return

        def read(aws: Aws) -> Reading[Any]:
            if arn in summaries and arn in wants.stored:
                config = config_from_summary(summaries[arn], wants.stored[arn])
                if config:
                    return config
            return calls.get_config(aws, account, distribution_id)

        if isinstance(self._live.learn(("distribution", distribution_id), read), dict):
            ask = partial(calls.list_tags, account=account, arn=arn)
            self._live.learn(("distribution-tags", distribution_id), tags.or_else(arn, ask))
