"""Small states and plans, and the ways in which people save them."""

import codecs
import gzip
import json

SECRET = "hunter2-planted"


def state(records=("www",), *, lineage="first", serial=1, zone="Z1", value="192.0.2.1", label=""):
    resources = [
        {
            "mode": "managed",
            "type": "aws_route53_record",
            "name": name + label,
            "provider": 'provider["registry.terraform.io/hashicorp/aws"]',
            "instances": [{"attributes": record(name, zone, value)}],
        }
        for name in records
    ]
    document = {"version": 4, "serial": serial, "lineage": lineage, "resources": resources}
    return json.dumps(document, indent=2)


def record(name, zone="Z1", value="192.0.2.1"):
    fqdn = f"{name}.example.com"
    identity = {"id": f"{zone}_{fqdn}_A", "zone_id": zone, "name": fqdn, "fqdn": fqdn, "type": "A"}
    return {**identity, "ttl": 300, "records": [value]}


def shown(records=("www",), value="192.0.2.1"):
    resources = [
        {
            "address": f"aws_route53_record.{name}",
            "mode": "managed",
            "type": "aws_route53_record",
            "name": name,
            "values": {**record(name, value=value), "added_by_a_newer_provider": None},
        }
        for name in records
    ]
    return json.dumps({"format_version": "1.0", "values": {"root_module": {"resources": resources}}})


PLAN = json.dumps({"format_version": "1.2", "planned_values": {}, "variables": {"key": {"value": SECRET}}})

ENCODINGS = {
    "clean": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "two boms": lambda text: codecs.BOM_UTF8 + text.encode("utf-8-sig"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "gzip of utf-16": lambda text: gzip.compress(text.encode("utf-16")),
    **{
        f"{encoding}{' with bom' * len(mark)}": lambda text, e=encoding, m=mark: (m + text).encode(e)
        for encoding in ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
        for mark in ("", "\ufeff")
    },
}

WRAPPERS = {
    "crlf": lambda text: text.replace("\n", "\r\n") + "\r\n",
    "blank lines": lambda text: f"\n \n  {text}\n\n",
    "terragrunt": lambda text: f"\x1b[0;90m10:00:01.000\x1b[0m INFO Downloading {{source}}\n{text}\n",
    "old terragrunt": lambda text: f"[terragrunt] 2020/01/01 Running\n{text}\n[terragrunt] done\n",
    "terragrunt json logs": lambda text: (
        f'{{"level":"info","msg":"a"}}\n{text}\n{{"level":"info","msg":"b"}}'
    ),
    "setup-terraform": lambda text: (
        f"[command]/tmp/terraform-bin show -json\n{text}\n"
        f"::debug::stdout: {text.replace(chr(10), '%0A')}\n::debug::exitcode: 0\n"
    ),
    "colour": lambda text: f"\x1b[0m{text}\x1b[0m\n",
    "braces in a log line": lambda text: f"{{worker 1}} starting\n{text}",
    "leading digits": lambda text: f"2026/01/01 10:00:00 [INFO] starting\n{text}",
}
