"""The zones of every account that we can see, by id and by name."""

from collections import defaultdict
from collections.abc import Iterator

from auditor.aws.facts import Facts
from auditor.model.names import suffixes
from auditor.model.presence import Unread
from auditor.services.route53.zone import Zone


class ZoneIndex:
    def __init__(self, live: Facts) -> None:
        self.by_id: dict[str, Zone] = {}
        self.unread = live.unread_account
        """Why an account's zones are missing from it, if any are."""
        for (_, account), listed in live.of_kind("zones"):
            if isinstance(listed, list):
                self.by_id |= {zone.id: zone for zone in (Zone.from_api(item, account) for item in listed)}
            elif isinstance(listed, Unread):
                self.unread = listed
        for (_, zone_id), reply in live.of_kind("zone"):
            if isinstance(reply, dict):
                self.by_id.setdefault(zone_id, Zone.from_api(reply["HostedZone"], reply["Account"]))
        self._by_name: dict[str, list[Zone]] = defaultdict(list)
        for zone_id in sorted(self.by_id):
            self._by_name[self.by_id[zone_id].name].append(self.by_id[zone_id])

    def named(self, name: str) -> list[Zone]:
        return self._by_name.get(name, [])

    def over(self, name: str) -> Iterator[Zone]:
        """The zones that could hold a name, the most specific first."""
        for domain in suffixes(name):
            yield from self.named(domain)
