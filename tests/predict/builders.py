"""Small states, plans and worlds, for shapes that the lab has not recorded."""

import json
import time

from tests.driver import serve, tfaudit
from tests.lab.fakeaws import acm, route53

ACCOUNT, ZONE = "111111111111", "ZEXAMPLE"
DAY = 86400


def api_record(name, kind="A", value="192.0.2.1", ttl=300):
    return {
        "Name": route53.stored_name(name),
        "Type": kind,
        "TTL": ttl,
        "ResourceRecords": [{"Value": value}],
    }


def zone(*records, name="example.com", zone_id=ZONE, private=False):
    soa = api_record(name, "SOA", "ns.example.net. host.example.net. 1 7200 900 1209600 86400", 900)
    return {
        zone_id: {
            "Id": f"/hostedzone/{zone_id}",
            "Name": f"{name}.",
            "CallerReference": "test",
            "Config": {"PrivateZone": private},
            "vpcs": [{"VPCId": "vpc-1", "VPCRegion": "us-east-1"}] if private else [],
            "servers": ["ns.example.net"],
            "tags": [],
            "records": sorted([soa, *records], key=route53.order),
        }
    }


def world(*zones, **others):
    return {ACCOUNT: {"zones": {key: value for one in zones for key, value in one.items()}, **others}}


def proof_of(domain):
    """A domain's validation record, as the API has it."""
    wanted = acm.validation_record(ACCOUNT, domain)
    return api_record(wanted["Name"], "CNAME", wanted["Value"], 60)


def live_certificate(domain, region="us-east-1", days_left=100, **changes):
    arn, now = f"arn:aws:acm:{region}:{ACCOUNT}:certificate/{domain}", int(time.time())
    option = {
        "DomainName": domain,
        "ValidationMethod": "DNS",
        "ResourceRecord": acm.validation_record(ACCOUNT, domain),
    }
    detail = {
        "CertificateArn": arn,
        "DomainName": domain,
        "SubjectAlternativeNames": [domain],
        "DomainValidationOptions": [option],
        "Status": "ISSUED",
        "Type": "AMAZON_ISSUED",
        "KeyAlgorithm": "RSA-2048",
        "CreatedAt": now + (days_left - 198) * DAY,
        "NotBefore": now + (days_left - 198) * DAY,
        "NotAfter": now + days_left * DAY,
        "InUseBy": [f"arn:aws:elasticloadbalancing:{region}:{ACCOUNT}:loadbalancer/app/web/1"],
        "tags": [],
    }
    return {arn: detail | changes}


def record(name="www.example.com", kind="A", value="192.0.2.1", **more):
    return {
        "zone_id": ZONE,
        "name": name,
        "fqdn": name,
        "type": kind,
        "ttl": 300,
        "records": [value],
        "id": name,
    } | more


def certificate(live):
    [(arn, detail)] = live.items()
    return {"id": arn, "arn": arn, "domain_name": detail["DomainName"]}


def state(resources, lineage="one"):
    """`resources` maps `type.name` to attributes."""
    listed = []
    for address, attributes in resources.items():
        kind, name = address.split(".")
        instance = {"attributes": attributes}
        listed.append({"mode": "managed", "type": kind, "name": name, "instances": [instance]})
    return {"version": 4, "terraform_version": "1.9.0", "serial": 1, "lineage": lineage, "resources": listed}


def change(address, actions, before=None, after=None, depends_on=(), **more):
    kind, name = address.split(".")
    body = {"actions": actions.split(), "before": before, "after": after, **more}
    return {
        "address": address,
        "mode": "managed",
        "type": kind,
        "name": name,
        "change": body,
        "depends_on": depends_on,
    }


def plan(*changes):
    identity = ("address", "mode", "type", "name", "depends_on")
    prior = [
        {key: c[key] for key in identity} | {"values": c["change"]["before"]}
        for c in changes
        if c["change"]["before"]
    ]
    written = [{key: c[key] for key in identity} for c in changes if c["change"]["after"]]
    return {
        "format_version": "1.2",
        "terraform_version": "1.9.0",
        "planned_values": {},
        "resource_changes": list(changes),
        "prior_state": {"values": {"root_module": {"resources": prior}}},
        "configuration": {"root_module": {"resources": written}},
    }


def scan(folder, served, *args, table=False, **files):
    """Write each file as NAME.json and run a scan there. The result's `calls` are those that AWS got."""
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    with serve(served) as aws:
        result = tfaudit("scan", *args, *(() if table else ("--format", "json")), aws=aws, cwd=folder)
    result.calls = aws.calls
    return result


def told(result, *fields):
    return sorted(tuple(finding[name] for name in fields) for finding in result.findings())
