"""Resources that AWS accepts, and a way to edit them."""

import copy

from tests.predict.builders import ACCOUNT

DISTRIBUTION, BUCKET = "aws_cloudfront_distribution", "aws_s3_bucket"
REPLICATION = "aws_s3_bucket_replication_configuration"
CACHE_POLICY, REQUEST_POLICY = "aws_cloudfront_cache_policy", "aws_cloudfront_origin_request_policy"
HEADERS_POLICY, ACCESS_CONTROL = (
    "aws_cloudfront_response_headers_policy",
    "aws_cloudfront_origin_access_control",
)
PUBLIC_KEY, FUNCTION = "aws_cloudfront_public_key", "aws_cloudfront_function"
CACHE_KEY = "parameters_in_cache_key_and_forwarded_to_origin"
CACHING_OPTIMIZED = "658327ea-f89d-4fab-a63d-7e88639e58f6"
READS = ["GET", "HEAD"]
ROLE = f"arn:aws:iam::{ACCOUNT}:role/replication"

SERVER = {"http_port": 80, "https_port": 443, "origin_protocol_policy": "https-only"}
_BEHAVIOR = {"allowed_methods": READS, "cached_methods": READS, "viewer_protocol_policy": "https-only"}
FORWARDED = {"query_string": False, "cookies": [{"forward": "none"}]}
_SELECTIONS = {
    "headers_config": [{"header_behavior": "whitelist", "headers": [{"items": ["Origin"]}]}],
    "cookies_config": [{"cookie_behavior": "none"}],
    "query_strings_config": [{"query_string_behavior": "all"}],
}
_RULE = {"id": "all", "status": "Enabled", "destination": [{"bucket": "arn:aws:s3:::backup"}], "filter": [{}]}

SOUND = {
    DISTRIBUTION: {
        "enabled": True,
        "origin": [
            {"origin_id": "files", "domain_name": "files.s3.eu-west-1.amazonaws.com"},
            {"origin_id": "api", "domain_name": "api.example.net", "custom_origin_config": [SERVER]},
        ],
        "origin_group": [
            {
                "origin_id": "either",
                "failover_criteria": [{"status_codes": [500]}],
                "member": [{"origin_id": "files"}, {"origin_id": "api"}],
            }
        ],
        "default_cache_behavior": [
            _BEHAVIOR | {"target_origin_id": "either", "cache_policy_id": CACHING_OPTIMIZED}
        ],
        "ordered_cache_behavior": [
            _BEHAVIOR | {"target_origin_id": "api", "path_pattern": "/api/*", "forwarded_values": [FORWARDED]}
        ],
        "custom_error_response": [
            {"error_code": 404, "response_code": 200, "response_page_path": "/index.html"}
        ],
        "restrictions": [{"geo_restriction": [{"restriction_type": "whitelist", "locations": ["GB"]}]}],
        "viewer_certificate": [{"cloudfront_default_certificate": True}],
        "tags": {"Name": "Café 1/2"},
    },
    CACHE_POLICY: {"name": "assets", CACHE_KEY: [_SELECTIONS | {"enable_accept_encoding_gzip": True}]},
    REQUEST_POLICY: {"name": "assets", **_SELECTIONS},
    HEADERS_POLICY: {
        "name": "site",
        "custom_headers_config": [{"items": [{"header": "X-Team", "value": "web", "override": True}]}],
        "remove_headers_config": [{"items": [{"header": "Server"}]}],
        "security_headers_config": [{"xss_protection": [{"protection": True, "mode_block": True}]}],
    },
    ACCESS_CONTROL: {
        "name": "files",
        "origin_access_control_origin_type": "s3",
        "signing_behavior": "always",
        "signing_protocol": "sigv4",
    },
    PUBLIC_KEY: {
        "name": "signer",
        "encoded_key": "-----BEGIN PUBLIC KEY-----\nAA==\n-----END PUBLIC KEY-----\n",
    },
    FUNCTION: {"name": "rewrite", "runtime": "cloudfront-js-1.0", "code": "function handler(event) {}"},
    REPLICATION: {
        "bucket": "data",
        "role": ROLE,
        "rule": [
            _RULE | {"delete_marker_replication": [{"status": "Enabled"}]},
            _RULE | {"id": "more", "priority": 1, "delete_marker_replication": [{"status": "Disabled"}]},
        ],
    },
    BUCKET: {
        "bucket": "data",
        "versioning": [{"enabled": True}],
        "replication_configuration": [
            {"role": ROLE, "rules": [_RULE, _RULE | {"id": "more", "priority": 1}]}
        ],
    },
}


def edited(kind, edits=None):
    """The sound resource, with a value set at each path. In a path, a name after a list means its first."""
    attributes = _unshared(SOUND[kind])
    for path, value in (edits or {}).items():
        *steps, last = path.split(".")
        holder = attributes
        for step in steps:
            holder = holder[int(step)] if step.isdigit() else _first(holder)[step]
        _first(holder)[last] = copy.deepcopy(value)
    return attributes


def _first(holder):
    return holder[0] if isinstance(holder, list) else holder


def _unshared(value):
    if isinstance(value, dict):
        return {name: _unshared(item) for name, item in value.items()}
    return [_unshared(item) for item in value] if isinstance(value, list) else value
