"""Builders of states, plans and worlds of any size."""

import json
import time

from tests.lab.fakeaws import acm, route53
from tests.lab.fakeaws.server import MAIN_ACCOUNT

RECORD = "aws_route53_record"
CERTIFICATE = "aws_acm_certificate"
VALIDATION = "aws_acm_certificate_validation"
DISTRIBUTION = "aws_cloudfront_distribution"
PROVIDER = "registry.terraform.io/hashicorp/aws"
TWELVE_ACCOUNTS = [MAIN_ACCOUNT, *(f"2222222222{n:02}" for n in range(11))]
ROLES = [f"--assume-role=arn:aws:iam::{account}:role/audit" for account in TWELVE_ACCOUNTS[1:]]
DAY = 86400


def host(n):
    return f"h{n}.example.com"


def save(folder, name, value):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(value if isinstance(value, str) else json.dumps(value))
    return name


def live_record(name, kind="A", value="192.0.2.1", **more):
    values = [{"Value": value}]
    return {"Name": route53.stored_name(name), "Type": kind, "TTL": 300, "ResourceRecords": values, **more}


def live_zone(records=(), zone_id="Z1", name="example.com"):
    soa = "ns-1.awsdns-01.com. h.example.com. 1 7200 900 1209600 86400"
    own = [live_record(name, "NS", "ns-1.awsdns-01.com."), live_record(name, "SOA", soa)]
    return {
        "Id": f"/hostedzone/{zone_id}",
        "Name": f"{name}.",
        "CallerReference": "benchmark",
        "Config": {"PrivateZone": False},
        "vpcs": [],
        "servers": ["ns-1.awsdns-01.com"],
        "tags": [],
        "records": sorted([*own, *records], key=route53.order),
    }


def world(records=(), certificates=()):
    by_arn = {each["CertificateArn"]: each for each in certificates}
    return {
        MAIN_ACCOUNT: {"zones": {"Z1": live_zone(records)}, "certificates": by_arn, "regions": ["us-east-1"]}
    }


def hosts(count):
    return world(live_record(host(n)) for n in range(count))


def record(name, kind="A", value="192.0.2.1", zone_id="Z1", **more):
    name = name.rstrip(".")
    return {
        **{"id": f"{zone_id}_{name}_{kind}", "zone_id": zone_id, "name": name, "fqdn": name, "type": kind},
        **{"ttl": 300, "records": [value], "alias": [], "allow_overwrite": None, "set_identifier": ""},
        **{"health_check_id": "", "weighted_routing_policy": [], **more},
    }


class Certified:
    """A certificate and its validation record, each as AWS has it and as a state does."""

    def __init__(self, number, domain, account=MAIN_ACCOUNT, zone_id="Z1"):
        self.arn = f"arn:aws:acm:us-east-1:{account}:certificate/00000000-0000-4000-8000-{number:012}"
        proof, now = acm.validation_record(account, domain.removeprefix("*.")), int(time.time())
        option = {"DomainName": domain, "ValidationStatus": "SUCCESS", "ValidationMethod": "DNS"}
        self.live = {
            **{"CertificateArn": self.arn, "DomainName": domain, "SubjectAlternativeNames": [domain]},
            **{"Status": "ISSUED", "Type": "AMAZON_ISSUED", "KeyAlgorithm": "RSA-2048", "InUseBy": []},
            **{"CreatedAt": now, "IssuedAt": now, "NotBefore": now, "NotAfter": now + 190 * DAY, "tags": []},
            "DomainValidationOptions": [{**option, "ResourceRecord": proof}],
            "Options": {"CertificateTransparencyLoggingPreference": "ENABLED"},
        }
        stored_proof = {f"resource_record_{part.lower()}": proof[part] for part in ("Name", "Type", "Value")}
        self.stored = {
            **{"id": self.arn, "arn": self.arn, "domain_name": domain, "subject_alternative_names": [domain]},
            **{"validation_method": "DNS", "status": "ISSUED", "type": "AMAZON_ISSUED"},
            **{
                "tags": {},
                "tags_all": {},
                "domain_validation_options": [{"domain_name": domain, **stored_proof}],
            },
        }
        self.live_proof = live_record(proof["Name"], "CNAME", proof["Value"])
        self.proof = record(proof["Name"], "CNAME", proof["Value"], zone_id, allow_overwrite=True)
        self.validation = {
            "id": "x",
            "certificate_arn": self.arn,
            "validation_record_fqdns": [self.proof["fqdn"]],
        }


def resource(address, instances, module=None, **each):
    """`instances` maps each key to its attributes. A block with one instance has the key None."""
    kind, name = address.split(".")
    listed = [
        {"schema_version": 2, "attributes": attributes, **each} | _unless_none(index_key=key)
        for key, attributes in instances.items()
    ]
    block = {"mode": "managed", "type": kind, "name": name, "provider": f'provider["{PROVIDER}"]'}
    return block | {"instances": listed} | _unless_none(module=module)


def state(*resources, lineage="one", serial=1):
    header = {"version": 4, "terraform_version": "1.5.7", "serial": serial, "lineage": lineage}
    return header | {"outputs": {}, "resources": list(resources)}


def _unless_none(**members):
    return {name: value for name, value in members.items() if value is not None}


class Plan:
    def __init__(self):
        self._changes, self._prior, self._blocks = [], [], {}

    def add(self, block, key, actions, before=None, after=None, *, unknown=(), depends_on=(), uses=None):
        """`uses` gives the references of each argument."""
        kind, name = block.split(".")
        identity = {"address": block, "mode": "managed", "type": kind, "name": name}
        instance = identity | {"provider_name": PROVIDER}
        if key is not None:
            instance |= {"address": f"{block}[{json.dumps(key)}]", "index": key}
        if after is not None:
            after = {attribute: value for attribute, value in after.items() if attribute not in unknown}
            expressions = {argument: {"references": names} for argument, names in (uses or {}).items()}
            self._blocks[block] = identity | {"provider_config_key": "aws", "expressions": expressions}
            if key is not None:
                self._blocks[block]["for_each_expression"] = {"references": ["var.items"]}
        if before:
            self._prior.append(
                instance | {"schema_version": 2, "values": before, "depends_on": list(depends_on)}
            )
        change = {"actions": actions.split(), "before": before, "after": after}
        self._changes.append(instance | {"change": change | {"after_unknown": dict.fromkeys(unknown, True)}})

    def save(self, folder, name="plan.json"):
        """Write it, and return the arguments that name it."""
        region = {"region": {"constant_value": "us-east-1"}}
        document = {
            **{"format_version": "1.2", "terraform_version": "1.5.7", "planned_values": {}},
            "resource_changes": self._changes,
            "prior_state": {"format_version": "1.0", "values": {"root_module": {"resources": self._prior}}},
            "configuration": {
                "provider_config": {"aws": {"name": "aws", "full_name": PROVIDER, "expressions": region}},
                "root_module": {"resources": list(self._blocks.values())},
            },
        }
        return ["--plan", save(folder, name, document)]
