"""A distribution, and the settings that it may have."""

from dataclasses import dataclass, field

from ..hcl import Body, Nested, Raw, nested
from ..stack import Block, Scope
from .certificates import Certificate
from .parts import Part


def _geo(kind: str, places: list[str] | None = None) -> Body:
    return {"restrictions": nested(geo_restriction=nested(restriction_type=kind, locations=places))}


def _error(code: int, **more: object) -> Body:
    return {"custom_error_response": nested(error_code=code, **more)}


# Where each optional setting of a distribution goes, and what it is.
SETTINGS: dict[str, tuple[str, Body]] = {
    "empty_identity": ("origin", {"s3_origin_config": nested(origin_access_identity="")}),
    "shield_off": ("origin", {"origin_shield": nested(enabled=False, origin_shield_region="us-east-1")}),
    "shield_on": ("origin", {"origin_shield": nested(enabled=True, origin_shield_region="us-east-1")}),
    "header": ("origin", {"custom_header": nested(name="X-From", value="edge")}),
    "path": ("origin", {"origin_path": "/v2", "connection_attempts": 2}),
    "ttls": ("behavior", {"default_ttl": 600, "max_ttl": 3600}),
    "zero_ttls": ("behavior", {"min_ttl": 0, "default_ttl": 0, "max_ttl": 0}),
    "min_ttl": ("behavior", {"min_ttl": 30}),
    "own_signer": ("behavior", {"trusted_signers": ["111111111111"]}),
    "self_signer": ("behavior", {"trusted_signers": ["self"]}),
    "compress": ("behavior", {"compress": True}),
    "tls": ("viewer", {"minimum_protocol_version": "TLSv1.2_2021"}),
    "sni": ("viewer", {"ssl_support_method": "sni-only"}),
    "default_flag": ("viewer", {"cloudfront_default_certificate": True}),
    "clock": ("top", {"comment": Raw('"built ${timestamp()}"')}),
    "year": ("top", {"comment": Raw('formatdate("YYYY", timestamp())')}),
    "errors": ("top", {"custom_error_response": nested(error_code=404, error_caching_min_ttl=0)}),
    "logs": ("top", {"logging_config": nested(bucket="example-logs.s3.amazonaws.com")}),
    "http3": ("top", {"http_version": "http2and3", "is_ipv6_enabled": True}),
    "tags": ("top", {"tags": {"Team": "web", "Note": ""}}),
    "retain": ("top", {"retain_on_delete": True}),
    "disabled": ("top", {"enabled": False}),
    "geo": ("top", _geo("whitelist", ["DE", "US"])),
    "root": ("top", {"default_root_object": "index.html"}),
    "error_page": ("top", _error(403, response_code=200, response_page_path="/index.html")),
    "all_methods": (
        "behavior",
        {"allowed_methods": ["GET", "HEAD", "OPTIONS", "PUT", "POST", "PATCH", "DELETE"]},
    ),
}
# Only an edit takes these, since the first apply of a scenario must succeed.
ODD_SETTINGS: dict[str, tuple[str, Body]] = {
    "other_origin_id": ("origin", {"origin_id": "assets"}),
    "slashed_path": ("origin", {"origin_path": "/v2/"}),
    "foreign_host": ("origin", {"domain_name": "app.example.net"}),
    "post_alone": ("behavior", {"allowed_methods": ["GET", "HEAD", "POST"]}),
    "cached_options": ("behavior", {"cached_methods": ["GET", "HEAD", "OPTIONS"]}),
    "ttls_reversed": ("behavior", {"min_ttl": 600, "default_ttl": 60, "max_ttl": 30}),
    "no_policy": ("behavior", {"cache_policy_id": None}),
    "lost_policy": ("behavior", {"response_headers_policy_id": "00000000-0000-4000-8000-000000000000"}),
    "all_viewer": ("behavior", {"origin_request_policy_id": "216adef6-5c7f-47e4-b989-5492eafa07d3"}),
    "no_sni": ("viewer", {"ssl_support_method": None}),
    "geo_without_places": ("top", _geo("whitelist", [])),
    "page_without_code": ("top", _error(404, response_page_path="/404.html")),
    "unknown_error": ("top", _error(401)),
}


@dataclass(kw_only=True)
class Distribution(Block):
    TYPE = "aws_cloudfront_distribution"
    aliases: list[str]
    certificate: int | None
    """A certificate, or its validation."""
    parts: list[int] = field(default_factory=list)
    origin: str | None = None
    """A host name, in place of a bucket."""
    forwards: bool = False
    paths: list[str] = field(default_factory=list)
    settings: list[str] = field(default_factory=list)

    def body(self, scope: Scope) -> Body:
        blocks = scope.stack.blocks
        parts: dict[str, Body] = {
            "origin": {"origin_id": "files", "domain_name": f"example-{scope.stack.id}.s3.amazonaws.com"},
            "behavior": {
                "target_origin_id": "files",
                "allowed_methods": ["GET", "HEAD"],
                "cached_methods": ["GET", "HEAD"],
                "viewer_protocol_policy": "redirect-to-https",
            },
            "viewer": {"cloudfront_default_certificate": True},
            "top": {
                "enabled": True,
                "wait_for_deployment": False,
                "aliases": self.aliases or None,
                **_geo("none"),
            },
        }
        if self.origin:
            protocols = {"origin_protocol_policy": "https-only", "origin_ssl_protocols": ["TLSv1.2"]}
            custom = nested(http_port=80, https_port=443, **protocols)
            parts["origin"] |= {"domain_name": self.origin, "custom_origin_config": custom}
        if self.forwards:
            parts["behavior"]["forwarded_values"] = nested(query_string=False, cookies=nested(forward="none"))
        else:
            parts["behavior"]["cache_policy_id"] = "658327ea-f89d-4fab-a63d-7e88639e58f6"
        for part in scope.stack.all(Part):
            if part.uid in self.parts:
                part.attach(scope, parts["origin"], parts["behavior"])
        if self.certificate in blocks:
            arn = "@.arn" if isinstance(blocks[self.certificate], Certificate) else "@.certificate_arn"
            parts["viewer"] = {
                "acm_certificate_arn": scope.ref(self.certificate, arn),
                "ssl_support_method": "sni-only",
            }
        for where, setting in map((SETTINGS | ODD_SETTINGS).__getitem__, self.settings):
            parts[where] |= setting
        if parts["origin"].keys() & {"custom_origin_config", "vpc_origin_config"}:
            parts["origin"] |= {"s3_origin_config": None, "origin_access_control_id": None}
        return parts["top"] | {
            "origin": Nested([parts["origin"]]),
            "default_cache_behavior": Nested([parts["behavior"]]),
            "ordered_cache_behavior": Nested(parts["behavior"] | {"path_pattern": p} for p in self.paths),
            "viewer_certificate": Nested([parts["viewer"]]),
        }

    def as_alias(self, scope: Scope) -> tuple[str, str]:
        return scope.ref(self.uid, "@.domain_name"), scope.ref(self.uid, "@.hosted_zone_id")
