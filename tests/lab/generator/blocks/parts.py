"""What a distribution refers to: policies, origin access, keys, functions and VPC origins."""

from dataclasses import dataclass
from typing import ClassVar

from ..hcl import Body, Nested, nested
from ..stack import Adjustable, Scope

KEY = """-----BEGIN PUBLIC KEY-----
MIIBIjANBgkqhkiG9w0BAQEFAAOCAQ8AMIIBCgKCAQEAi3yc3LdWZeAgIjmdjP4A
hA9UEpdpXZMuYorcfdBlfg9RFPOmDGyqH48rzpUtFbMFbqaaMReta3he676E7c2b
a00RmWVv2Ud/rCa5+Udtj4u7sKkVVoaL8skov/zv7DvdAxBz1jwRaSOXYP28s6Pk
m617HYunlXyAH3GT0XKFX+Co7yq+MLE5KF7cSrjZrb3D04cFf7U+rtezC2dmWmGp
a0pA7Ps3DZ7xE3HSCP6o8jFSzPoXtEjandZbp0DDpoX4pTflANQ3kaTrtVftZIAL
b6MEaM8MQW9fJ03uXIzbjisDRx/SxSE8eMjw+XJIsbWNM+cAInlSWFHIfIdBuyOE
1wIDAQAB
-----END PUBLIC KEY-----
"""


@dataclass(kw_only=True)
class Part(Adjustable):
    title: str = "first"
    """Its name in CloudFront, after the scenario's id."""

    def named(self, scope: Scope) -> Body:
        return {"name": f"{scope.stack.id}-{self.title}"}

    def attach(self, scope: Scope, origin: Body, behavior: Body) -> None:
        """Refer to it from a distribution's origin or behaviour."""
        raise NotImplementedError


def _cache_key(**more: object) -> Body:
    key = {
        "cookies_config": nested(cookie_behavior="none"),
        "headers_config": nested(header_behavior="none"),
        "query_strings_config": nested(query_string_behavior="none"),
    }
    return {"parameters_in_cache_key_and_forwarded_to_origin": Nested([key | more])}


_HEADERS = nested(header_behavior="whitelist", headers=nested(items=["Origin", "Accept"]))


@dataclass(kw_only=True)
class CachePolicy(Part):
    TYPE = "aws_cloudfront_cache_policy"
    OPTIONS: ClassVar = {
        "ttls": {"min_ttl": 1, "default_ttl": 60, "max_ttl": 600},
        "gzip": _cache_key(enable_accept_encoding_gzip=True),
        "headers": _cache_key(headers_config=_HEADERS),
        "comment": {"comment": "assets"},
    }
    ODD_OPTIONS: ClassVar = {
        "uncached": {"min_ttl": 0, "default_ttl": 0, "max_ttl": 0},
        "low_maximum": {"max_ttl": 30},
    }

    def fixed(self, scope: Scope) -> Body:
        return self.named(scope) | _cache_key()

    def attach(self, scope: Scope, origin: Body, behavior: Body) -> None:
        if "forwarded_values" not in behavior:
            behavior["cache_policy_id"] = scope.ref(self.uid, "@.id")


@dataclass(kw_only=True)
class RequestPolicy(Part):
    TYPE = "aws_cloudfront_origin_request_policy"
    OPTIONS: ClassVar = {
        "headers": {"headers_config": _HEADERS},
        "cookies": {"cookies_config": nested(cookie_behavior="all")},
    }

    def fixed(self, scope: Scope) -> Body:
        return self.named(scope) | {
            "cookies_config": nested(cookie_behavior="none"),
            "headers_config": nested(header_behavior="none"),
            "query_strings_config": nested(query_string_behavior="all"),
        }

    def attach(self, scope: Scope, origin: Body, behavior: Body) -> None:
        behavior["origin_request_policy_id"] = scope.ref(self.uid, "@.id")


@dataclass(kw_only=True)
class HeadersPolicy(Part):
    TYPE = "aws_cloudfront_response_headers_policy"
    OPTIONS: ClassVar = {
        "custom": {
            "custom_headers_config": nested(items=nested(header="X-Team", value="web", override=True))
        },
        "timing": {"server_timing_headers_config": nested(enabled=True, sampling_rate=50)},
    }
    ODD_OPTIONS: ClassVar = {"empty_removals": {"remove_headers_config": nested()}}

    def fixed(self, scope: Scope) -> Body:
        return self.named(scope) | {
            "security_headers_config": nested(content_type_options=nested(override=True))
        }

    def attach(self, scope: Scope, origin: Body, behavior: Body) -> None:
        behavior["response_headers_policy_id"] = scope.ref(self.uid, "@.id")


@dataclass(kw_only=True)
class AccessControl(Part):
    TYPE = "aws_cloudfront_origin_access_control"
    OPTIONS: ClassVar = {"unsigned": {"signing_behavior": "no-override"}, "text": {"description": "files"}}

    def fixed(self, scope: Scope) -> Body:
        return self.named(scope) | {
            "origin_access_control_origin_type": "s3",
            "signing_behavior": "always",
            "signing_protocol": "sigv4",
        }

    def attach(self, scope: Scope, origin: Body, behavior: Body) -> None:
        if "custom_origin_config" not in origin:
            origin["origin_access_control_id"] = scope.ref(self.uid, "@.id")


@dataclass(kw_only=True)
class AccessIdentity(Part):
    TYPE = "aws_cloudfront_origin_access_identity"

    def fixed(self, scope: Scope) -> Body:
        return {"comment": self.named(scope)["name"]}

    def attach(self, scope: Scope, origin: Body, behavior: Body) -> None:
        if "custom_origin_config" not in origin:
            path = scope.ref(self.uid, "@.cloudfront_access_identity_path")
            origin["s3_origin_config"] = nested(origin_access_identity=path)


@dataclass(kw_only=True)
class Function(Part):
    TYPE = "aws_cloudfront_function"
    OPTIONS: ClassVar = {
        "code": {"code": "function handler(e) { e.request.uri += 'index.html'; return e.request; }"},
        "comment": {"comment": "rewrites"},
    }
    ODD_OPTIONS: ClassVar = {"unpublished": {"publish": False}}

    def fixed(self, scope: Scope) -> Body:
        code = "function handler(e) { return e.request; }"
        return self.named(scope) | {"runtime": "cloudfront-js-1.0", "code": code}

    def attach(self, scope: Scope, origin: Body, behavior: Body) -> None:
        arn = scope.ref(self.uid, "@.arn")
        behavior["function_association"] = nested(event_type="viewer-request", function_arn=arn)


@dataclass(kw_only=True)
class PublicKey(Part):
    TYPE = "aws_cloudfront_public_key"
    OPTIONS: ClassVar = {"comment": {"comment": "signs links"}}
    ODD_OPTIONS: ClassVar = {
        "trimmed": {"encoded_key": KEY.strip()},
        "rotated": {"encoded_key": KEY.replace("IDAQAB", "IDAQAD")},
    }

    def fixed(self, scope: Scope) -> Body:
        return self.named(scope) | {"encoded_key": KEY}

    def attach(self, scope: Scope, origin: Body, behavior: Body) -> None:
        """Only a key group refers to it."""


@dataclass(kw_only=True)
class KeyGroup(Part):
    TYPE = "aws_cloudfront_key_group"
    OPTIONS: ClassVar = {"comment": {"comment": "signers"}}
    key: int

    def needs(self) -> list[int]:
        return [self.key]

    def fixed(self, scope: Scope) -> Body:
        return self.named(scope) | {"items": [scope.ref(self.key, "@.id")]}

    def attach(self, scope: Scope, origin: Body, behavior: Body) -> None:
        behavior["trusted_key_groups"] = [scope.ref(self.uid, "@.id")]


@dataclass(kw_only=True)
class VpcOrigin(Part):
    TYPE = "aws_cloudfront_vpc_origin"
    OPTIONS: ClassVar = {"tags": {"tags": {"Team": "web"}}}

    def fixed(self, scope: Scope) -> Body:
        endpoint = self.named(scope) | {
            "arn": "arn:aws:elasticloadbalancing:us-east-1:111111111111:loadbalancer/app/inside/1",
            "http_port": 80,
            "https_port": 443,
            "origin_protocol_policy": "https-only",
            "origin_ssl_protocols": nested(items=["TLSv1.2"], quantity=1),
        }
        return {"vpc_origin_endpoint_config": Nested([endpoint])}

    def attach(self, scope: Scope, origin: Body, behavior: Body) -> None:
        origin.pop("custom_origin_config", None)
        origin["domain_name"] = "internal-inside-1.us-east-1.elb.amazonaws.com"
        origin["vpc_origin_config"] = nested(vpc_origin_id=scope.ref(self.uid, "@.id"))
