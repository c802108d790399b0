"""What people do in the console between the company's audits, and what a refresh then does to a state."""

import json

import boto3

from tests.lab.fakeaws.route53 import stored_name

BUCKET = "example-prod-uploads"
TXT = '"v=spf1 include:mail.example.net -all"', '"site-verification=abc123"'


class Console:
    """Writes to a stand-in that is not read-only. The session token names the person."""

    def __init__(self, aws):
        self.aws = aws
        self.session = boto3.Session()
        self.clients = {}
        zones = self.client("anyone", "route53").list_hosted_zones()["HostedZones"]
        self.zone = next(zone["Id"] for zone in zones if zone["Name"] == "example.com.")

    def client(self, person, service):
        env = self.aws.env()
        if (person, service) not in self.clients:
            self.clients[person, service] = self.session.client(
                service,
                "us-east-1",
                endpoint_url=self.aws.url,
                aws_access_key_id=env["AWS_ACCESS_KEY_ID"],
                aws_secret_access_key=env["AWS_SECRET_ACCESS_KEY"],
                aws_session_token=person,
            )
        return self.clients[person, service]

    def change(self, person, action, record):
        batch = {"Changes": [{"Action": action, "ResourceRecordSet": record}]}
        self.client(person, "route53").change_resource_record_sets(HostedZoneId=self.zone, ChangeBatch=batch)

    def put(self, person, name, kind, *values, ttl=300, **more):
        records = [{"Value": value} for value in values]
        self.change(
            person, "UPSERT", {"Name": name, "Type": kind, "TTL": ttl, "ResourceRecords": records, **more}
        )

    def records(self):
        return self.client("anyone", "route53").list_resource_record_sets(HostedZoneId=self.zone)[
            "ResourceRecordSets"
        ]

    def drop(self, person, start, kind):
        for record in self.records():
            if record["Name"].startswith(start) and record["Type"] == kind:
                self.change(person, "DELETE", record)

    def allow_plain_http(self, person):
        cloudfront = self.client(person, "cloudfront")
        listed = cloudfront.list_distributions()["DistributionList"]["Items"]
        site = next(each for each in listed if each["Comment"] == "prod web")
        got = cloudfront.get_distribution_config(Id=site["Id"])
        config = got["DistributionConfig"]
        config["DefaultCacheBehavior"]["ViewerProtocolPolicy"] = "allow-all"
        cloudfront.update_distribution(Id=site["Id"], IfMatch=got["ETag"], DistributionConfig=config)
        return site["ARN"]

    def set_replication(self, person, status):
        s3 = self.client(person, "s3")
        config = s3.get_bucket_replication(Bucket=BUCKET)["ReplicationConfiguration"]
        config["Rules"][0]["Status"] = status
        s3.put_bucket_replication(Bucket=BUCKET, ReplicationConfiguration=config)

    def first_night(self):
        self.put("on-call", "vpn.example.com", "A", "192.0.2.110")
        self.put(
            "failover-bot", "api.example.com", "A", "192.0.2.21", ttl=60, SetIdentifier="blue", Weight=50
        )
        self.put("marketing", "example.com", "TXT", *TXT, '"crm-verification=zzz999"')
        arn = self.allow_plain_http("cdn-admin")
        tags = {"Items": [{"Key": "finops:centre", "Value": "42"}]}
        self.client("finops", "cloudfront").tag_resource(Resource=arn, Tags=tags)
        self.set_replication("cdn-admin", "Disabled")

    def second_night(self):
        """Only things that no state owns."""
        script = "trial-script"
        self.put(script, "api.example.com", "A", "203.0.113.66", ttl=60, SetIdentifier="debug", Weight=255)
        self.put(script, "www.example.com", "AAAA", "2001:db8::66")
        website = "promo.example.com.s3-website-us-east-1.amazonaws.com"
        self.put("marketing", "promo.example.com", "CNAME", website)
        self.put("marketing", "old.example.com", "CNAME", "d111111abcdef8.cloudfront.net")
        self.put(script, "dev.example.com", "NS", "ns-1.awsdns-01.com.", "ns-513.awsdns-01.net.")
        self.put(script, "wiki.example.com", "CNAME", "nothing-here.example.com")

    def third_night(self):
        self.put("on-call", "vpn.example.com", "A", "203.0.113.200")  # again, to a stranger's address
        self.set_replication("cdn-admin", "Enabled")
        self.drop("cleanup-script", "_b086", "CNAME")  # the validation record of www
        self.put("security", "example.com", "CAA", '0 issue "letsencrypt.org"')

    def refresh_records(self):
        """What `terraform apply -refresh-only` does to the records of example.com, in every state."""
        live = {(r["Name"], r["Type"], r.get("SetIdentifier", "")): r for r in self.records()}
        [account] = self.aws.world.values()
        states = account["buckets"]["example-tfstate"]["objects"]
        for key, text in states.items():
            state = json.loads(text)
            for resource in state["resources"]:
                if resource["type"] == "aws_route53_record":
                    resource["instances"] = [i for i in resource["instances"] if self._refreshed(i, live)]
            states[key] = json.dumps(state | {"serial": state["serial"] + 1})

    def _refreshed(self, instance, live):
        """False if the record is gone."""
        held = instance["attributes"]
        if not self.zone.endswith(held["zone_id"]):
            return True
        record = live.get((stored_name(held["fqdn"]), held["type"], held["set_identifier"] or ""))
        if record and "ResourceRecords" in record:
            values = [each["Value"] for each in record["ResourceRecords"]]
            held["records"] = [value[1:-1] for value in values] if held["type"] == "TXT" else values
        return record is not None
