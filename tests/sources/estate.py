"""A zone, states in a bucket, and a repository whose records may or may not be at rest."""

import json

from tests.configuration.support import write
from tests.driver import serve, tfaudit
from tests.lab.fakeaws import route53

ACCOUNT = "111111111111"
TAKEN = "taken"
"""The name of a live record that no state owns, so that creating it fails."""


def record_block(name, rest=""):
    return f"""
resource "aws_route53_record" "web" {{
  zone_id = "Z1"
  name    = {name}
  type    = "A"
  ttl     = 300
  records = ["192.0.2.1"]
  {rest}
}}
"""


def s3_backend(key, rest="", bucket='bucket = "states"'):
    return f'terraform {{\nbackend "s3" {{\n{bucket}\nkey = "{key}"\nregion = "us-east-1"\n{rest}\n}}\n}}\n'


def resource(kind, label, attributes, mode="managed"):
    return {"mode": mode, "type": kind, "name": label, "instances": [{"attributes": attributes}]}


def record(name):
    fqdn = f"{name}.example.com"
    attributes = {"id": f"Z1_{name}_A", "zone_id": "Z1", "name": name, "fqdn": fqdn, "type": "A"}
    return resource("aws_route53_record", "web", attributes | {"ttl": 300, "records": ["192.0.2.1"]})


def state(name=None, *more, serial=1, lineage=None, **outputs):
    return json.dumps(
        {
            "version": 4,
            "terraform_version": "1.9.0",
            "serial": serial,
            "lineage": lineage or f"{name}{sorted(outputs)}",
            "outputs": {key: {"value": value, "type": "string"} for key, value in outputs.items()},
            "resources": [*([record(name)] if name else []), *more],
        }
    )


def world(names, objects=None):
    def live(name, kind, value):
        return {"Name": name, "Type": kind, "TTL": 300, "ResourceRecords": [{"Value": value}]}

    records = [
        live("example.com.", "NS", "ns-1.awsdns-01.com."),
        live("example.com.", "SOA", "ns-1.awsdns-01.com. admin. 1 7200 900 1209600 86400"),
        *(live(f"{name}.example.com.", "A", "192.0.2.1") for name in (*names, TAKEN)),
    ]
    zone = {
        "Id": "/hostedzone/Z1",
        "Name": "example.com.",
        "CallerReference": "Z1",
        "Config": {"PrivateZone": False},
        "vpcs": [],
        "tags": [],
        "servers": ["ns-1.awsdns-01.com"],
        "records": sorted(records, key=route53.order),
    }
    bucket = {"Name": "states", "BucketRegion": "us-east-1", "objects": objects or {}}
    return {ACCOUNT: {"zones": {"Z1": zone}, "buckets": {"states": bucket}, "regions": ["us-east-1"]}}


class Estate:
    """Serves a world for the length of a `with`, and scans a folder of files against it."""

    def __init__(self, folder, files, names=(), objects=None):
        self.folder = write(folder, files)
        self.aws = serve(world(names, objects))

    def __enter__(self):
        self.aws.__enter__()
        return self

    def __exit__(self, *details):
        self.aws.__exit__(*details)

    def scan(self, *args, **env):
        return tfaudit("scan", *args, "--format=json", aws=self.aws, cwd=self.folder, env=env).json


def checks(report):
    return [(finding["check"], finding["confidence"]) for finding in report["findings"]]


def states(report):
    return [each["name"].removeprefix("s3://states/") for each in report["states"]]


def said(report):
    """All that a report says beside its findings."""
    return json.dumps([report["errors"], report["unchecked"], report["notes"]])


def is_quiet(report):
    return report["complete"] and not report["findings"] and not report["unchecked"]
