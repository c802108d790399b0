"""The canonical form of a cache behaviour."""

from auditor.model.diff import Values
from auditor.model.schema import Block, Blocks, Field, Flag, Number, Schema, Text, TextSet
from auditor.model.unknown import UNKNOWN

TTLS = ("min_ttl", "default_ttl", "max_ttl")
DEFAULT = "default_cache_behavior"
STICKY = ("trusted_key_groups", "trusted_signers")
"""Where the default behaviour leaves one of these out, it stays as it is."""


def _without_ignored_ttls(values: Values) -> Values:
    if values["cache_policy_id"] is not UNKNOWN and values["cache_policy_id"]:
        values.update(dict.fromkeys(TTLS, 0))
    return values


_COOKIES = Schema([Text("forward", "Forward"), TextSet("whitelisted_names", "WhitelistedNames.Items")])
_FORWARDED_VALUES = Schema(
    [
        Flag("query_string", "QueryString"),
        TextSet("query_string_cache_keys", "QueryStringCacheKeys.Items"),
        TextSet("headers", "Headers.Items", fold=str.lower),
        Block("cookies", "Cookies", _COOKIES),
    ]
)
_LAMBDA = Schema(
    [
        Text("event_type", "EventType"),
        Text("lambda_arn", "LambdaFunctionARN"),
        Flag("include_body", "IncludeBody"),
    ]
)
_FUNCTION = Schema([Text("event_type", "EventType"), Text("function_arn", "FunctionARN")])
_GRPC = Schema([Flag("enabled", "Enabled")], lambda values: None if values["enabled"] is False else values)

_SHARED: list[Field] = [
    Text("target_origin_id", "TargetOriginId"),
    Text("viewer_protocol_policy", "ViewerProtocolPolicy"),
    TextSet("allowed_methods", "AllowedMethods.Items"),
    TextSet("cached_methods", "AllowedMethods.CachedMethods.Items"),
    Flag("compress", "Compress"),
    Flag("smooth_streaming", "SmoothStreaming"),
    Text("cache_policy_id", "CachePolicyId"),
    Text("origin_request_policy_id", "OriginRequestPolicyId"),
    Text("response_headers_policy_id", "ResponseHeadersPolicyId"),
    Text("field_level_encryption_id", "FieldLevelEncryptionId"),
    Text("realtime_log_config_arn", "RealtimeLogConfigArn"),
    Number("min_ttl", "MinTTL"),
    Number("default_ttl", "DefaultTTL", computed=True),
    Number("max_ttl", "MaxTTL", computed=True),
    TextSet("trusted_signers", "TrustedSigners.Items"),
    TextSet("trusted_key_groups", "TrustedKeyGroups.Items"),
    Block("forwarded_values", "ForwardedValues", _FORWARDED_VALUES),
    Blocks("lambda_function_association", "LambdaFunctionAssociations.Items", _LAMBDA, key="event_type"),
    Blocks("function_association", "FunctionAssociations.Items", _FUNCTION, key="event_type"),
    Block("grpc_config", "GrpcConfig", _GRPC),
]

DEFAULT_BEHAVIOR = Schema(_SHARED, _without_ignored_ttls)
ORDERED_BEHAVIOR = Schema([Text("path_pattern", "PathPattern"), *_SHARED], _without_ignored_ttls)
