"""The canonical form of a distribution."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from auditor.model.attributes import Attributes, blocks, text
from auditor.model.diff import Keyed, Values
from auditor.model.keys import arn_account
from auditor.model.names import canonical_name, suffixes
from auditor.model.schema import Block, Blocks, Flag, Number, Schema, Text, TextSet
from auditor.model.unknown import UNKNOWN
from auditor.services.cloudfront.behavior import DEFAULT_BEHAVIOR, ORDERED_BEHAVIOR
from auditor.services.cloudfront.origin import ORIGIN, ORIGIN_GROUP

_DOMAINS = (".cloudfront.net", ".cloudfront.cn")


def _as_cloudfront_keeps_it(certificate: Values) -> Values:
    """An IAM certificate beats an ACM one, which beats the default; the default has no settings."""
    iam, acm = certificate["iam_certificate_id"], certificate["acm_certificate_arn"]
    custom = any(isinstance(name, str) and name for name in (iam, acm))
    if not custom and UNKNOWN in (iam, acm) and certificate["cloudfront_default_certificate"] is not True:
        return certificate | {"cloudfront_default_certificate": UNKNOWN}
    ignored = {} if custom else {"ssl_support_method": "", "minimum_protocol_version": "TLSv1"}
    return certificate | ignored | {"cloudfront_default_certificate": not custom}


def _unless_off(logging: Values) -> Values | None:
    return None if logging["bucket"] == "" and logging["include_cookies"] is False else logging


_VIEWER_CERTIFICATE = Schema(
    [
        Flag("cloudfront_default_certificate", "CloudFrontDefaultCertificate"),
        Text("acm_certificate_arn", "ACMCertificateArn"),
        Text("iam_certificate_id", "IAMCertificateId"),
        Text("ssl_support_method", "SSLSupportMethod"),
        Text("minimum_protocol_version", "MinimumProtocolVersion", default="TLSv1"),
    ],
    _as_cloudfront_keeps_it,
)
_ERROR_RESPONSE = Schema(
    [
        Number("error_code", "ErrorCode"),
        Number("response_code", "ResponseCode"),
        Text("response_page_path", "ResponsePagePath"),
        Number("error_caching_min_ttl", "ErrorCachingMinTTL", computed=True),
    ]
)
_LOGGING = Schema(
    [Text("bucket", "Bucket"), Text("prefix", "Prefix"), Flag("include_cookies", "IncludeCookies")],
    _unless_off,
)
_GEO = Schema([Text("restriction_type", "RestrictionType"), TextSet("locations", "Items", fold=str.upper)])
_TRUST_STORE = Schema(
    [
        Text("trust_store_id", "TrustStoreId"),
        Flag("advertise_trust_store_ca_names", "AdvertiseTrustStoreCaNames"),
        Flag("ignore_certificate_expiry", "IgnoreCertificateExpiry"),
    ]
)
_MTLS = Schema([Text("mode", "Mode"), Block("trust_store_config", "TrustStoreConfig", _TRUST_STORE)])

DISTRIBUTION = Schema(
    [
        Flag("enabled", "Enabled"),
        TextSet("aliases", "Aliases.Items", fold=canonical_name),
        Text("comment", "Comment"),
        Text("default_root_object", "DefaultRootObject"),
        Text("price_class", "PriceClass", default="PriceClass_All"),
        Text("http_version", "HttpVersion", default="http2", fold=str.lower),
        Flag("is_ipv6_enabled", "IsIPV6Enabled"),
        Text("web_acl_id", "WebACLId"),
        Flag("staging", "Staging"),
        Text("continuous_deployment_policy_id", "ContinuousDeploymentPolicyId"),
        Text("anycast_ip_list_id", "AnycastIpListId"),
        Blocks("origin", "Origins.Items", ORIGIN, key="origin_id"),
        Blocks("origin_group", "OriginGroups.Items", ORIGIN_GROUP, key="origin_id"),
        Block("default_cache_behavior", "DefaultCacheBehavior", DEFAULT_BEHAVIOR),
        Blocks(
            "ordered_cache_behavior",
            "CacheBehaviors.Items",
            ORDERED_BEHAVIOR,
            key="path_pattern",
            ordered=True,
        ),
        Blocks("custom_error_response", "CustomErrorResponses.Items", _ERROR_RESPONSE, key="error_code"),
        Block("logging_config", "Logging", _LOGGING),
        Block("viewer_certificate", "ViewerCertificate", _VIEWER_CERTIFICATE),
        Block("restrictions", "Restrictions", Schema([Block("geo_restriction", "GeoRestriction", _GEO)])),
        Block("viewer_mtls_config", "ViewerMtlsConfig", _MTLS),
        Block("connection_function_association", "ConnectionFunctionAssociation", Schema([Text("id", "Id")])),
        Block("cache_tag_config", "CacheTagConfig", Schema([Text("header_name", "HeaderName")])),
    ]
)
PRESENTED = Schema([each for each in DISTRIBUTION.fields if each.name in ("aliases", "viewer_certificate")])


@dataclass(frozen=True)
class Distribution:
    id: str
    arn: str
    domain: str
    values: Values = field(compare=False)
    """From a listing, these lack the logging, the root object and the continuous deployment policy."""

    @classmethod
    def from_summary(cls, summary: Mapping[str, Any]) -> "Distribution":
        domain = canonical_name(summary["DomainName"])
        return cls(summary["Id"], summary.get("ARN", ""), domain, distribution_from_api(summary))

    @property
    def aliases(self) -> frozenset[str]:
        return frozenset() if self.values["aliases"] is UNKNOWN else self.values["aliases"]

    @property
    def certificate_arn(self) -> str:
        certificate = self.values["viewer_certificate"]
        return text(certificate, "acm_certificate_arn") if isinstance(certificate, dict) else ""

    def has_alias_for(self, name: str) -> bool:
        """Unlike a certificate's, a distribution's wildcard stands for any number of labels."""
        wildcards = (f"*.{domain}" for domain in suffixes(name.partition(".")[2]))
        return name in self.aliases or not self.aliases.isdisjoint(wildcards)


def is_distribution_domain(name: str) -> bool:
    return name.endswith(_DOMAINS)


def distribution_from_api(config: Mapping[str, Any]) -> Values:
    logging = config.get("Logging", {})
    if not logging.get("Enabled"):  # CloudFront keeps the bucket of a log that is switched off
        config = {
            **config,
            "Logging": {"IncludeCookies": logging.get("IncludeCookies") and not logging.get("Bucket")},
        }
    values: Values = DISTRIBUTION.from_api(config)
    return values


def distribution_from_terraform(attributes: Attributes, from_config: bool = False) -> Values:
    unordered = blocks(attributes, "cache_behavior")  # a set, before provider 2
    if unordered:
        attributes = attributes | {"ordered_cache_behavior": unordered}
    values: Values = DISTRIBUTION.from_terraform(attributes, from_config)
    behaviors = values["ordered_cache_behavior"]
    if unordered and behaviors is not UNKNOWN:
        values["ordered_cache_behavior"] = Keyed(behaviors)
    account = arn_account(text(attributes, "arn"))
    for behavior in (values["default_cache_behavior"], *(() if behaviors is UNKNOWN else behaviors.values())):
        if isinstance(behavior, dict) and behavior["trusted_signers"] is not UNKNOWN:
            behavior["trusted_signers"] = frozenset(
                "self" if s == account else s for s in behavior["trusted_signers"]
            )
    return values
