"""One resource of each kind with as many of its arguments as go together. `{id}` is the scenario's."""

from dataclasses import dataclass

from .blocks.parts import KEY
from .hcl import Body, Nested, Raw, block, nested

DOMAIN = "{id}.example.com"
READS = ["GET", "HEAD"]
ROLE = "arn:aws:iam::111111111111:role/replication"
KMS = "arn:aws:kms:us-east-1:111111111111:key/11111111-1111-1111-1111-111111111111"
TAGS = {"team": "web"}


@dataclass(frozen=True)
class Sample:
    type: str
    body: Body
    beside: str = ""
    """The other resources that it needs."""


def _items(*items: str) -> Nested:
    return nested(items=list(items))


def _versioned(label: str) -> str:
    body = {"bucket": f"example-{{id}}-{label}", "versioning": nested(enabled=True)}
    return block(f'resource "aws_s3_bucket" "{label}"', body)


def _record(**body: object) -> Sample:
    return Sample("aws_route53_record", {"zone_id": f"<zone {DOMAIN} public>", "name": "www", **body})


def _routed(**policy: object) -> Sample:
    return _record(type="A", ttl=60, records=["192.0.2.1"], set_identifier="one", **policy)


_BEHAVIOR: Body = {
    "target_origin_id": "api",
    "viewer_protocol_policy": "https-only",
    "allowed_methods": READS,
    "cached_methods": READS,
    "compress": True,
}
_FORWARDING: Body = {
    "min_ttl": 1,
    "default_ttl": 60,
    "max_ttl": 600,
    "forwarded_values": nested(
        query_string=True,
        query_string_cache_keys=["page"],
        headers=["Origin"],
        cookies=nested(forward="whitelist", whitelisted_names=["session"]),
    ),
}
_POLICIES: Body = {
    "cache_policy_id": "658327ea-f89d-4fab-a63d-7e88639e58f6",
    "origin_request_policy_id": "b689b0a8-53d0-40ab-baf2-68738e2966ac",
    "response_headers_policy_id": "67f7725c-6f97-4210-82d7-5512b31e9d03",
}
_DISTRIBUTION: Body = {
    "enabled": True,
    "wait_for_deployment": False,
    "comment": "{id}",
    "default_root_object": "index.html",
    "http_version": "http2and3",
    "is_ipv6_enabled": True,
    "price_class": "PriceClass_100",
    "origin": nested(
        origin_id="api",
        domain_name="api.{id}.example.net",
        origin_path="/v1",
        connection_attempts=2,
        custom_header=nested(name="X-From", value="cdn"),
        origin_shield=nested(enabled=True, origin_shield_region="us-east-1"),
        custom_origin_config=nested(
            http_port=80,
            https_port=443,
            origin_protocol_policy="https-only",
            origin_ssl_protocols=["TLSv1.2"],
            origin_read_timeout=20,
        ),
    ),
    "default_cache_behavior": nested(**_BEHAVIOR, **_FORWARDING, trusted_signers=["self"]),
    "ordered_cache_behavior": Nested(
        [
            {"path_pattern": "/a/*", **_BEHAVIOR, **_POLICIES},
            {"path_pattern": "/b/*", **_BEHAVIOR, **_FORWARDING},
        ]
    ),
    "custom_error_response": nested(
        error_code=404, response_code=200, response_page_path="/index.html", error_caching_min_ttl=30
    ),
    "restrictions": nested(geo_restriction=nested(restriction_type="whitelist", locations=["DE"])),
    "viewer_certificate": nested(cloudfront_default_certificate=True),
    "tags": TAGS,
}
_SELECTIONS: Body = {
    "cookies_config": nested(cookie_behavior="whitelist", cookies=_items("session")),
    "headers_config": nested(header_behavior="whitelist", headers=_items("Origin")),
    "query_strings_config": nested(query_string_behavior="none", query_strings=_items()),
}
_HEADERS: Body = {
    "name": "{id}",
    "comment": "headers",
    "cors_config": nested(
        access_control_allow_credentials=True,
        origin_override=True,
        access_control_max_age_sec=600,
        access_control_allow_headers=_items("X-Token"),
        access_control_allow_methods=_items("GET"),
        access_control_allow_origins=_items("www.example.net"),
        access_control_expose_headers=_items("ETag"),
    ),
    "custom_headers_config": nested(items=nested(header="X-Site", value="shop", override=True)),
    "remove_headers_config": nested(items=nested(header="X-Powered-By")),
    "security_headers_config": nested(
        content_type_options=nested(override=True),
        content_security_policy=nested(content_security_policy="default-src 'self'", override=True),
        strict_transport_security=nested(access_control_max_age_sec=60, override=True, preload=True),
        xss_protection=nested(protection=True, mode_block=True, override=True),
    ),
    "server_timing_headers_config": nested(enabled=True, sampling_rate=10),
}
_COPY = Raw("aws_s3_bucket.copy.arn")
_ON: Body = {"status": "Enabled"}
_RULE: Body = {
    "id": "first",
    "priority": 2,
    **_ON,
    "filter": Nested([{"and": nested(prefix="a/", tags=TAGS)}]),
    "delete_marker_replication": nested(status="Disabled"),
    "source_selection_criteria": nested(
        replica_modifications=nested(**_ON), sse_kms_encrypted_objects=nested(**_ON)
    ),
    "destination": nested(
        bucket=_COPY,
        storage_class="GLACIER",
        account="111111111111",
        access_control_translation=nested(owner="Destination"),
        encryption_configuration=nested(replica_kms_key_id=KMS),
        metrics=nested(**_ON, event_threshold=nested(minutes=15)),
        replication_time=nested(**_ON, time=nested(minutes=15)),
    ),
}
_PLAIN_RULE: Body = {
    "id": "second",
    "priority": 1,
    **_ON,
    "filter": nested(prefix="b/"),
    "delete_marker_replication": nested(**_ON),
    "destination": nested(bucket=_COPY),
}
_INLINE_RULE: Body = {
    "id": "first",
    "priority": 2,
    **_ON,
    "filter": nested(prefix="a/", tags=TAGS),
    "source_selection_criteria": nested(sse_kms_encrypted_objects=nested(enabled=True)),
    "destination": nested(
        bucket=_COPY,
        storage_class="GLACIER",
        account_id="111111111111",
        replica_kms_key_id=KMS,
        access_control_translation=nested(owner="Destination"),
        metrics=nested(**_ON, minutes=15),
        replication_time=nested(**_ON, minutes=15),
    ),
}

SAMPLES = [
    Sample("aws_cloudfront_distribution", _DISTRIBUTION),
    Sample(
        "aws_cloudfront_cache_policy",
        {
            **{"name": "{id}", "comment": "cache", "min_ttl": 1, "default_ttl": 60, "max_ttl": 600},
            "parameters_in_cache_key_and_forwarded_to_origin": nested(
                enable_accept_encoding_gzip=True, **_SELECTIONS
            ),
        },
    ),
    Sample("aws_cloudfront_origin_request_policy", {"name": "{id}", "comment": "request", **_SELECTIONS}),
    Sample("aws_cloudfront_response_headers_policy", _HEADERS),
    Sample(
        "aws_cloudfront_origin_access_control",
        {
            **{"name": "{id}", "description": "files", "origin_access_control_origin_type": "s3"},
            **{"signing_behavior": "always", "signing_protocol": "sigv4"},
        },
    ),
    Sample("aws_cloudfront_origin_access_identity", {"comment": "{id}"}),
    Sample("aws_cloudfront_public_key", {"name": "{id}", "comment": "links", "encoded_key": KEY}),
    Sample(
        "aws_cloudfront_function",
        {
            **{"name": "{id}", "comment": "rewrite", "runtime": "cloudfront-js-2.0", "publish": True},
            "code": "function handler(event) { return event.request }",
        },
    ),
    Sample("aws_route53_zone", {"name": f"dev.{DOMAIN}", "comment": "dev", "tags": TAGS}),
    Sample(
        "aws_route53_health_check",
        {
            **{"type": "HTTPS_STR_MATCH", "fqdn": "www.{id}.example.net", "port": 443},
            **{"resource_path": "/up", "search_string": "ok", "request_interval": 10, "failure_threshold": 2},
            **{"enable_sni": True, "invert_healthcheck": True, "measure_latency": True, "disabled": True},
            **{"regions": ["us-east-1", "us-west-1", "eu-west-1"], "reference_name": "{id}", "tags": TAGS},
        },
    ),
    Sample(
        "aws_route53_health_check",
        {
            **{"type": "CLOUDWATCH_METRIC", "cloudwatch_alarm_name": "{id}"},
            **{"cloudwatch_alarm_region": "us-east-1", "insufficient_data_health_status": "Healthy"},
        },
    ),
    _record(type="CNAME", ttl=60, records=["host.example.net"], allow_overwrite=True),
    _record(
        type="A",
        alias=nested(
            name="lb-1.us-east-1.elb.amazonaws.com", zone_id="Z35SXDOTRQ7X7K", evaluate_target_health=True
        ),
    ),
    _routed(weighted_routing_policy=nested(weight=10)),
    _routed(multivalue_answer_routing_policy=True),
    _routed(geolocation_routing_policy=nested(country="US", subdivision="CA")),
    _routed(geoproximity_routing_policy=nested(bias=5, coordinates=nested(latitude="49.2", longitude="8.1"))),
    Sample(
        "aws_acm_certificate",
        {
            **{"domain_name": DOMAIN, "subject_alternative_names": [f"www.{DOMAIN}"], "tags": TAGS},
            **{"validation_method": "DNS", "key_algorithm": "EC_prime256v1"},
            "options": nested(certificate_transparency_logging_preference="DISABLED"),
        },
    ),
    Sample(
        "aws_s3_bucket_replication_configuration",
        {"bucket": Raw("aws_s3_bucket.data.id"), "role": ROLE, "rule": Nested([_RULE, _PLAIN_RULE])},
        _versioned("data") + _versioned("copy"),
    ),
    Sample(
        "aws_s3_bucket",
        {
            "bucket": "example-{id}-data",
            "versioning": nested(enabled=True),
            "replication_configuration": nested(role=ROLE, rules=nested(**_INLINE_RULE)),
        },
        _versioned("copy"),
    ),
]
