"""What the public internet gets when it asks for a name, and whether anything then serves it.

It follows RFC 1034 (delegations, CNAMEs), RFC 4592 (wildcards) and Route 53's developer guide (aliases,
weights, health checks). What lies outside the world's zones and resources is taken to work.
"""

import re

from .names import climb, stored_name, within

OUTSIDE = "outside"
"""In place of a zone or its records: another's name servers answer for the name."""
WEBSITE = re.compile(r"(?:(.+)\.)?s3-website[.-][a-z0-9-]+\.amazonaws\.com\.")
LONGEST_CHAIN = 16


def values(record):
    return [item["Value"] for item in record.get("ResourceRecords", [])]


def healthy(checks, check_id):
    """An endpoint is healthy unless its check says `"healthy": false`. A missing check is ignored."""
    if check_id not in checks:
        return True
    config = checks[check_id]["HealthCheckConfig"]
    if config.get("Disabled"):
        passes = True
    elif config["Type"] == "CALCULATED":
        children = config.get("ChildHealthChecks", [])
        passes = sum(healthy(checks, child) for child in children) >= config.get("HealthThreshold", 0)
    else:
        passes = checks[check_id].get("healthy", True)
    return passes != config.get("Inverted", False)


class Resolver:
    """Answers from one world. `gone` has the host names of load balancers and distributions that were."""

    def __init__(self, world, gone=()):
        def everyones(kind):
            return {key: item for account in world.values() for key, item in account.get(kind, {}).items()}

        self.zones = {}
        for zone in everyones("zones").values():
            if not zone["Config"]["PrivateZone"]:
                self.zones.setdefault(zone["Name"], []).append(zone)
        self.domains, self.buckets = everyones("domains"), everyones("buckets")
        self.checks = everyones("health_checks")
        self.distributions = {d["DomainName"] + ".": d for d in everyones("distributions").values()}
        self.gone = set(map(stored_name, gone))

    def zone_of(self, name):
        """The zone that delegations lead to; None if they lead to one that is not there; or OUTSIDE."""
        for domain in reversed(climb(name)):
            if registered := self.domains.get(domain[:-1]):
                return self._below(domain, [each["Name"] for each in registered["Nameservers"]], name)
            if domain in self.zones:  # whoever holds the parent is taken to point at the oldest
                return self._descend(self.zones[domain][0], name)
        return OUTSIDE

    def _below(self, domain, servers, name, signed=False):
        servers = set(map(stored_name, servers))
        for zone in self.zones.get(domain, []):
            if servers & set(map(stored_name, zone["servers"])):
                if signed and not zone.get("signing"):  # a resolver that validates takes no such answer
                    return None
                return self._descend(zone, name)
        if all(".awsdns-" in server for server in servers):
            return None
        return OUTSIDE

    def _descend(self, zone, name):
        for domain in reversed(climb(name)):
            if domain != zone["Name"] and within(domain, zone["Name"]):
                for cut in _at(zone, domain, "NS"):
                    return self._below(domain, values(cut), name, signed=bool(_at(zone, domain, "DS")))
        return zone

    def records(self, name, kind):
        """The record sets that may answer, of that type or CNAMEs; or OUTSIDE."""
        zone = self.zone_of(name)
        if zone is None:
            return []
        if zone is OUTSIDE:
            return OUTSIDE
        closest = next(d for d in climb(name) if any(within(r["Name"], d) for r in zone["records"]))
        owner = name if closest == name else f"\\052.{closest}"
        return _at(zone, owner, kind) or _at(zone, owner, "CNAME")

    def chosen(self, sets):
        """Of the sets of one name and type, those that Route 53 answers with."""
        sets = [r for r in sets if healthy(self.checks, r.get("HealthCheckId"))] or sets
        sets = [r for r in sets if r.get("Weight") != 0] or sets
        return [r for r in sets if r.get("Failover") != "SECONDARY"] or sets

    def served(self, name, kind, host=None, depth=0):
        """The outcomes that visitors can meet: {True}, {False}, or both where only some answers work.

        `host` is the name that the visitor asked for, if `name` is a step on the way.
        """
        name = stored_name(name)
        host = host or name
        if depth > LONGEST_CHAIN:
            return {False}
        sets = self.records(name, kind)
        if sets is OUTSIDE:
            return self._endpoint(name, host, depth)
        outcomes = set()
        for record in self.chosen(sets):
            outcomes |= self._follow(record, kind, host, depth + 1)
        return outcomes or {False}

    def reachable(self, name, host=None, depth=0):
        """As `served`, for an address of either family."""
        return max((self.served(name, kind, host, depth) for kind in ("A", "AAAA")), key=_rank)

    def _follow(self, record, kind, host, depth):
        if alias := record.get("AliasTarget"):
            return self.served(alias["DNSName"], kind, host, depth)
        if record["Type"] == "CNAME":
            return self.served(values(record)[0], kind, host, depth)
        if kind in ("MX", "SRV"):
            targets = [value.split()[-1] for value in values(record)]
            return set().union(*(self.reachable(target, depth=depth) for target in targets))
        return {True}

    def _endpoint(self, name, host, depth):
        if distribution := self.distributions.get(name):
            return self._distribution(distribution["DistributionConfig"], name, host, depth)
        if website := WEBSITE.fullmatch(name):  # S3 picks the bucket by the Host header
            bucket = self.buckets.get(website[1] if host == name else host[:-1], {})
            return {"GetBucketWebsite" in bucket.get("settings", {})}
        return {name.removeprefix("dualstack.") not in self.gone}

    def _distribution(self, config, name, host, depth):
        if host != name:  # CloudFront picks the distribution by the Host header, whichever DNS led to
            config = self._holder(host) or self._holder("\\052." + host.partition(".")[2])
        if not config or not config["Enabled"]:
            return {False}
        origins = (origin["DomainName"] for origin in config["Origins"]["Items"])
        return set().union(*(self.reachable(origin, depth=depth + 1) for origin in origins))

    def _holder(self, host):
        for distribution in self.distributions.values():
            config = distribution["DistributionConfig"]
            if host in map(stored_name, config["Aliases"].get("Items", [])):
                return config
        return None


def _at(zone, name, kind):
    return [record for record in zone["records"] if record["Name"] == name and record["Type"] == kind]


def _rank(outcomes):
    return True in outcomes, False not in outcomes
