"""What people do outside Terraform's plan: edits in the console, `taint` and `state rm`."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from botocore import xform_name
from botocore.exceptions import ClientError

from tests.lab.fakeaws.server import MAIN_ACCOUNT

Json = dict[str, Any]
Client = Callable[..., Any]
"""`client(service, region, account)` gives a boto3 client for the stand-in."""
STRANGER = "999999999999"


@dataclass
class Hand:
    verb: str
    target: str = ""
    """A resource's address without its key."""
    pick: int = 0
    """Which of the resource's instances."""
    zone: str = ""
    """For `put` and `point`: where the record goes."""
    record: list[str] = field(default_factory=list)
    """For `put`: the name, the type and the values. For `point` and `take`: the name."""


def put(client: Client, zone_id: str, name: str, kind: str, *values: str) -> None:
    data = [{"Value": f'"{value}"' if kind in ("TXT", "SPF") else value} for value in values]
    _change(client, zone_id, ("CREATE", {"Name": name, "Type": kind, "TTL": 300, "ResourceRecords": data}))


def _change(client: Client, zone_id: str, *changes: tuple[str, Json]) -> None:
    batch = [{"Action": action, "ResourceRecordSet": record} for action, record in changes]
    client("route53").change_resource_record_sets(HostedZoneId=zone_id, ChangeBatch={"Changes": batch})


def _point(client: Client, hand: Hand, state: Json) -> None:
    """Make an alias record that leads to a distribution, a load balancer or a website."""
    name = state.get("domain_name") or state.get("dns_name") or state["website_domain"]
    home = state.get("hosted_zone_id") or state.get("zone_id") or "Z3AQBSTGFYJSTF"  # S3's in us-east-1
    target = {"DNSName": name, "HostedZoneId": home, "EvaluateTargetHealth": False}
    _change(client, hand.zone, ("CREATE", {"Name": hand.record[0], "Type": "A", "AliasTarget": target}))


def _record(rewrite: Callable[[Json], Json | None]) -> Callable[[Client, Json], None]:
    def act(client: Client, state: Json) -> None:
        start = {"StartRecordName": state["fqdn"], "StartRecordType": state["type"]}
        start |= {"StartRecordIdentifier": state["set_identifier"]} if state["set_identifier"] else {}
        listed = client("route53").list_resource_record_sets(HostedZoneId=state["zone_id"], **start)
        for old in listed["ResourceRecordSets"][:1]:
            new = rewrite(old)
            _change(client, state["zone_id"], ("DELETE", old), *([("CREATE", new)] if new else []))

    return act


def _other_value(old: Json) -> Json:
    if "AliasTarget" in old:
        return old | {"AliasTarget": old["AliasTarget"] | {"DNSName": "other.us-east-1.elb.amazonaws.com."}}
    text = old["ResourceRecords"][0]["Value"]
    return old | {
        "ResourceRecords": [{"Value": text.replace("1", "3") if "1" in text else text.replace("e", "a")}]
    }


def _other_type(old: Json) -> Json:
    kind, text = ("A", "192.0.2.250") if old["Type"] == "CNAME" else ("CNAME", "elsewhere.example.net")
    return {"Name": old["Name"], "Type": kind, "TTL": 60, "ResourceRecords": [{"Value": text}]}


def _other_routing(old: Json) -> Json:
    return old | ({"Weight": 77} if "Weight" in old else {"SetIdentifier": "console", "Weight": 1})


def _delete_zone(client: Client, state: Json) -> None:
    records = client("route53").list_resource_record_sets(HostedZoneId=state["id"])["ResourceRecordSets"]
    for record in records:
        if record["Type"] not in ("NS", "SOA") or record["Name"].rstrip(".") != state["name"]:
            _change(client, state["id"], ("DELETE", record))
    client("route53").delete_hosted_zone(Id=state["id"])


def _distribution(rewrite: Callable[[Json], object]) -> Callable[[Client, Json], None]:
    def act(client: Client, state: Json) -> None:
        got = client("cloudfront").get_distribution_config(Id=state["id"])
        rewrite(config := got["DistributionConfig"])
        client("cloudfront").update_distribution(
            Id=state["id"], IfMatch=got["ETag"], DistributionConfig=config
        )

    return act


def _delete_distribution(client: Client, state: Json) -> None:
    _distribution(lambda config: config.update(Enabled=False))(client, state)
    client("cloudfront").delete_distribution(Id=state["id"], IfMatch="any")


def _rules(rewrite: Callable[[list[Json]], object]) -> Callable[[Client, Json], None]:
    def act(client: Client, state: Json) -> None:
        config = client("s3").get_bucket_replication(Bucket=state["bucket"])["ReplicationConfiguration"]
        rewrite(config["Rules"])
        client("s3").put_bucket_replication(Bucket=state["bucket"], ReplicationConfiguration=config)

    return act


def _comment(name: str) -> Callable[[Client, Json], None]:
    """Edit the comment of a CloudFront policy or key group, by its name in the API."""

    def act(client: Client, state: Json) -> None:
        cloudfront, method = client("cloudfront"), xform_name(name)
        got = getattr(cloudfront, f"get_{method}")(Id=state["id"])
        config = {f"{name}Config": got[name][f"{name}Config"] | {"Comment": "console"}}
        getattr(cloudfront, f"update_{method}")(Id=state["id"], IfMatch=got["ETag"], **config)

    return act


def _acm(client: Client, state: Json) -> Any:
    return client("acm", state["arn"].split(":")[3])


_TAGS = [{"Key": "Owner", "Value": "console"}]
_REPLICATION: dict[str, Callable[[Client, Json], object]] = {
    "delete": lambda client, state: client("s3").delete_bucket_replication(Bucket=state["bucket"]),
    "disable": _rules(lambda rules: rules[0].update(Status="Disabled")),
    "storage": _rules(lambda rules: rules[-1]["Destination"].update(StorageClass="GLACIER")),
    "reorder": _rules(lambda rules: rules.reverse()),
    "add rule": _rules(lambda rules: rules.append(rules[0] | {"ID": "console", "Priority": 40})),
}
VERBS: dict[str, dict[str, Callable[[Client, Json], object]]] = {
    "aws_route53_record": {
        "delete": _record(lambda old: None),
        "ttl": _record(lambda old: old | ({"TTL": 5} if "TTL" in old else {})),
        "value": _record(_other_value),
        "type": _record(_other_type),
        "routing": _record(_other_routing),
    },
    "aws_route53_zone": {
        "delete": _delete_zone,
        "comment": lambda client, state: client("route53").update_hosted_zone_comment(
            Id=state["id"], Comment="console"
        ),
        "tag": lambda client, state: client("route53").change_tags_for_resource(
            ResourceType="hostedzone", ResourceId=state["id"], AddTags=_TAGS
        ),
    },
    "aws_route53_health_check": {
        "delete": lambda client, state: client("route53").delete_health_check(HealthCheckId=state["id"]),
        "invert": lambda client, state: client("route53").update_health_check(
            HealthCheckId=state["id"], Inverted=True
        ),
    },
    "aws_cloudfront_cache_policy": {"comment": _comment("CachePolicy")},
    "aws_cloudfront_origin_request_policy": {"comment": _comment("OriginRequestPolicy")},
    "aws_cloudfront_response_headers_policy": {"comment": _comment("ResponseHeadersPolicy")},
    "aws_cloudfront_key_group": {"comment": _comment("KeyGroup")},
    "aws_acm_certificate": {
        "delete": lambda client, state: _acm(client, state).delete_certificate(CertificateArn=state["arn"]),
        "tag": lambda client, state: _acm(client, state).add_tags_to_certificate(
            CertificateArn=state["arn"], Tags=_TAGS
        ),
    },
    "aws_cloudfront_distribution": {
        "delete": _delete_distribution,
        "disable": _distribution(lambda config: config.update(Enabled=False)),
        "price": _distribution(lambda config: config.update(PriceClass="PriceClass_100")),
        "no aliases": _distribution(lambda config: config.update(Aliases={"Quantity": 0})),
        "origin": _distribution(lambda config: config["Origins"]["Items"][0].update(OriginPath="/console")),
        "http": _distribution(lambda c: c["DefaultCacheBehavior"].update(ViewerProtocolPolicy="allow-all")),
    },
    "aws_s3_bucket": _REPLICATION,
    "aws_s3_bucket_replication_configuration": _REPLICATION,
}


def with_zone_ids(text: str, world: Json) -> str:
    """Fill in each `zone_placeholder`."""
    zones = world.get(MAIN_ACCOUNT, {}).get("zones", {})
    ids = {(z["Name"][:-1], z["Config"]["PrivateZone"]): zone_id for zone_id, z in zones.items()}
    return re.sub(r"<zone (\S+) (\w+)>", lambda m: ids.get((m[1], m[2] == "private"), "ZGONE"), text)


def replay(hands: list[Json], client: Client, world: Json, state: Path) -> None:
    """For the `tamper.py` of a scenario that has become a lab case."""
    content = json.loads(state.read_text())
    for hand in hands:
        with suppress(ClientError):
            perform(Hand(**hand | {"zone": with_zone_ids(hand["zone"], world)}), client, content)
    state.write_text(json.dumps(content))


def perform(hand: Hand, client: Client, state: Json) -> None:
    """Do it to AWS, or to `state`. Raises boto3's ClientError if AWS refuses."""
    if hand.verb == "put":
        put(client, hand.zone, *hand.record)
    elif hand.verb == "take":
        client("s3", "us-east-1", STRANGER).create_bucket(Bucket=hand.record[0])
    for resource in list(state["resources"]):
        address = f"{resource.get('module')}.{resource['type']}.{resource['name']}"
        if resource["mode"] == "managed" and address == hand.target and resource["instances"]:
            instance = resource["instances"][hand.pick % len(resource["instances"])]
            if hand.verb == "taint":
                instance["status"] = "tainted"
            elif hand.verb == "point":
                _point(client, hand, instance["attributes"])
            elif hand.verb == "state rm":
                state["resources"].remove(resource)
            else:
                VERBS[resource["type"]][hand.verb](client, instance["attributes"])
