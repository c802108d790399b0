"""Small estates, written out as both states and live AWS."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.driver import CASES

MAIN, SECOND = "111111111111", "222222222222"
# One state drops a record that its neighbour has taken over.
HANDOVER = "record-handed-to-another-state"


def recorded(case):
    return CASES / case / "recorded"


def role(account):
    return f"arn:aws:iam::{account}:role/tfaudit"


def zone(zone_id, name, addresses):
    records = [
        {"Name": f"{fqdn}.", "Type": "A", "TTL": 300, "ResourceRecords": [{"Value": value}]}
        for fqdn, value in addresses.items()
    ]
    listed = {"Id": f"/hostedzone/{zone_id}", "Name": f"{name}.", "CallerReference": zone_id}
    return {zone_id: listed | {"Config": {}, "vpcs": [], "servers": [], "tags": [], "records": records}}


def record(label, zone_id, fqdn, value="192.0.2.1"):
    attributes = {
        "id": f"{zone_id}_{fqdn}_A",
        "zone_id": zone_id,
        "name": fqdn,
        "fqdn": fqdn,
        "type": "A",
        "ttl": 300,
        "records": [value],
        "alias": [],
        "allow_overwrite": True,
    }
    return {
        "mode": "managed",
        "type": "aws_route53_record",
        "name": label,
        "provider": 'provider["registry.terraform.io/hashicorp/aws"]',
        "instances": [{"schema_version": 2, "attributes": attributes}],
    }


def state(lineage, *resources, serial=1):
    head = {"version": 4, "terraform_version": "1.9.0", "serial": serial, "lineage": lineage}
    return json.dumps(head | {"resources": resources})


def add_bucket(world, name, objects):
    """Returns the bucket's objects, which a test may then change."""
    bucket = {"Name": name, "BucketRegion": "us-east-1", "objects": objects}
    world[MAIN].setdefault("buckets", {})[name] = bucket
    return objects


class _Inbox(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def webhook():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Inbox) as server:
        server.received = []
        server.url = f"http://127.0.0.1:{server.server_port}/hook-secret"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
