"""What CloudFront holds, in canonical form."""

from functools import partial

from auditor.aws.facts import Facts
from auditor.model.diff import Values
from auditor.model.keys import arn_account
from auditor.model.presence import ABSENT, ELSEWHERE, Missing, Reading, Unread
from auditor.services.cloudfront import calls
from auditor.services.cloudfront.distribution import Distribution, distribution_from_api
from auditor.services.fetch_request import FetchRequest
from auditor.services.tags import tags_from_api


class CloudFront:
    def __init__(self, live: Facts) -> None:
        self._live = live
        self._unreachable: dict[str, Missing] = {}
        self._indexed: set[str] = set()
        self.listed: dict[str, Distribution] = {}
        """By id, once the listing has been wanted."""
        self.by_domain: dict[str, Distribution] = {}
        self.by_alias: dict[str, Distribution] = {}
        self.unread_listing: Unread | None = None

    def fetch(self, wants: FetchRequest) -> None:
        if wants.distribution_list or not all(map(arn_account, wants.distributions)):
            self._fetch_listings()
        self._live.each(self._fetch_one, sorted(wants.distributions))

    def settings(self, distribution_id: str) -> Reading[Values]:
        config = self._unreachable.get(distribution_id) or self._live.get("distribution", distribution_id)
        if isinstance(config, Missing):
            return config
        tags = tags_from_api(self._live.get("distribution-tags", distribution_id))
        return distribution_from_api(config) | {"tags": tags}

    def _fetch_listings(self) -> None:
        live = self._live
        read = calls.list_distributions
        live.each(
            lambda name: live.learn(("distributions", name), partial(read, account=name)), live.accounts
        )
        self.unread_listing = live.unread_account
        for account in live.accounts:
            summaries = live.get("distributions", account)
            if isinstance(summaries, Unread):
                self.unread_listing = summaries
            elif isinstance(summaries, list) and account not in self._indexed:
                self._indexed.add(account)
                for distribution in map(Distribution.from_summary, summaries):
                    self.listed[distribution.id] = self.by_domain[distribution.domain] = distribution
                    self.by_alias |= dict.fromkeys(distribution.aliases, distribution)

    def _fetch_one(self, name: str) -> None:
        distribution_id = name.rpartition("/")[2]
        arn = self.listed[name].arn if name in self.listed else name
        account = arn_account(arn)
        if account not in self._live.accounts:
            self._unreachable[distribution_id] = ELSEWHERE if account else self.unread_listing or ABSENT
            return
        read = partial(calls.get_config, account=account, distribution_id=distribution_id)
        if isinstance(self._live.learn(("distribution", distribution_id), read), dict):
            tags = partial(calls.list_tags, account=account, arn=arn)
            self._live.learn(("distribution-tags", distribution_id), tags)
