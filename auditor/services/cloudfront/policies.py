"""The canonical forms of cache, origin request and response headers policies."""

from collections.abc import Callable

from auditor.model.diff import Values
from auditor.model.schema import Block, Blocks, Flag, Number, Schema, Text, TextSet
from auditor.model.unknown import UNKNOWN


def _unless_empty(values: Values) -> Values | None:
    """A block that holds nothing is not read back."""
    return values if any(value is UNKNOWN or value for value in values.values()) else None


def _names(name: str, api: str, fold: Callable[[str], str] = str) -> Block:
    return Block(name, api, Schema([TextSet("items", "Items", fold=fold)], _unless_empty))


def _selection(noun: str, api: str, fold: Callable[[str], str] = str) -> Block:
    """Which of a request's headers, cookies or query strings a policy takes."""
    fields = [Text(f"{noun}_behavior", f"{api}Behavior"), _names(f"{noun}s", f"{api}s", fold)]
    return Block(f"{noun}s_config", f"{api}sConfig", Schema(fields))


_LABELS = [Text("name", "Name"), Text("comment", "Comment")]
_SELECTIONS = [
    _selection("header", "Header", str.lower),
    _selection("cookie", "Cookie"),
    _selection("query_string", "QueryString"),
]
_CACHE_KEY = Schema(
    [
        Flag("enable_accept_encoding_gzip", "EnableAcceptEncodingGzip"),
        Flag("enable_accept_encoding_brotli", "EnableAcceptEncodingBrotli"),
        *_SELECTIONS,
    ]
)

CACHE_POLICY = Schema(
    [
        *_LABELS,
        Number("min_ttl", "MinTTL"),
        Number("default_ttl", "DefaultTTL", default=86400),
        Number("max_ttl", "MaxTTL", default=31536000),
        Block(
            "parameters_in_cache_key_and_forwarded_to_origin",
            "ParametersInCacheKeyAndForwardedToOrigin",
            _CACHE_KEY,
        ),
    ]
)
ORIGIN_REQUEST_POLICY = Schema([*_LABELS, *_SELECTIONS])

_OVERRIDE = Flag("override", "Override")
_MAX_AGE = Number("access_control_max_age_sec", "AccessControlMaxAgeSec")
_HEADER = Text("header", "Header", fold=str.lower)
_CORS = Schema(
    [
        Flag("access_control_allow_credentials", "AccessControlAllowCredentials"),
        _names("access_control_allow_headers", "AccessControlAllowHeaders", str.lower),
        _names("access_control_allow_methods", "AccessControlAllowMethods"),
        _names("access_control_allow_origins", "AccessControlAllowOrigins"),
        _names("access_control_expose_headers", "AccessControlExposeHeaders", str.lower),
        _MAX_AGE,
        Flag("origin_override", "OriginOverride"),
    ]
)
_XSS = Schema(
    [
        Flag("protection", "Protection"),
        Flag("mode_block", "ModeBlock"),
        Text("report_uri", "ReportUri"),
        _OVERRIDE,
    ]
)
_HSTS = Schema(
    [_MAX_AGE, Flag("include_subdomains", "IncludeSubdomains"), Flag("preload", "Preload"), _OVERRIDE]
)
_CSP = Schema([Text("content_security_policy", "ContentSecurityPolicy"), _OVERRIDE])
_SECURITY = Schema(
    [
        Block("content_security_policy", "ContentSecurityPolicy", _CSP),
        Block("content_type_options", "ContentTypeOptions", Schema([_OVERRIDE])),
        Block("frame_options", "FrameOptions", Schema([Text("frame_option", "FrameOption"), _OVERRIDE])),
        Block(
            "referrer_policy",
            "ReferrerPolicy",
            Schema([Text("referrer_policy", "ReferrerPolicy"), _OVERRIDE]),
        ),
        Block("strict_transport_security", "StrictTransportSecurity", _HSTS),
        Block("xss_protection", "XSSProtection", _XSS),
    ],
    _unless_empty,
)


def _headers(name: str, api: str, header: Schema) -> Block:
    return Block(name, api, Schema([Blocks("items", "Items", header, key="header")], _unless_empty))


RESPONSE_HEADERS_POLICY = Schema(
    [
        *_LABELS,
        Block("cors_config", "CorsConfig", _CORS),
        Block("security_headers_config", "SecurityHeadersConfig", _SECURITY),
        _headers(
            "custom_headers_config",
            "CustomHeadersConfig",
            Schema([_HEADER, Text("value", "Value"), _OVERRIDE]),
        ),
        _headers("remove_headers_config", "RemoveHeadersConfig", Schema([_HEADER])),
        Block(
            "server_timing_headers_config",
            "ServerTimingHeadersConfig",
            Schema([Flag("enabled", "Enabled"), Number("sampling_rate", "SamplingRate")], _unless_empty),
        ),
    ]
)
