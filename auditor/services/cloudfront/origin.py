"""The canonical forms of an origin and an origin group."""

from auditor.model.names import canonical_name
from auditor.model.schema import Block, Blocks, Flag, Number, Schema, SecretText, Text, TextSet

_TIMEOUTS = [
    Number("origin_read_timeout", "OriginReadTimeout", default=30),
    Number("origin_keepalive_timeout", "OriginKeepaliveTimeout", default=5),
]
_CUSTOM = Schema(
    [
        Number("http_port", "HTTPPort"),
        Number("https_port", "HTTPSPort"),
        Text("origin_protocol_policy", "OriginProtocolPolicy"),
        TextSet("origin_ssl_protocols", "OriginSslProtocols.Items"),
        Text("ip_address_type", "IpAddressType", default="ipv4"),
        Block(
            "origin_mtls_config",
            "OriginMtlsConfig",
            Schema([Text("client_certificate_arn", "ClientCertificateArn")]),
        ),
        *_TIMEOUTS,
    ]
)
_VPC = Schema(
    [
        Text("vpc_origin_id", "VpcOriginId"),
        Text("owner_account_id", "OwnerAccountId", computed=True),
        *_TIMEOUTS,
    ]
)
_S3 = Schema(
    [Text("origin_access_identity", "OriginAccessIdentity")],
    lambda values: None if values["origin_access_identity"] == "" else values,
)
_SHIELD = Schema(
    [Flag("enabled", "Enabled"), Text("origin_shield_region", "OriginShieldRegion")],
    lambda values: None if values["enabled"] is False else values,
)
_HEADER = Schema([Text("name", "HeaderName", fold=str.lower), SecretText("value", "HeaderValue")])

ORIGIN = Schema(
    [
        Text("origin_id", "Id"),
        Text("domain_name", "DomainName", fold=canonical_name),
        Text("origin_path", "OriginPath"),
        Text("origin_access_control_id", "OriginAccessControlId"),
        Number("connection_attempts", "ConnectionAttempts", default=3),
        Number("connection_timeout", "ConnectionTimeout", default=10),
        Number("response_completion_timeout", "ResponseCompletionTimeout", computed=True),
        Blocks("custom_header", "CustomHeaders.Items", _HEADER, key="name"),
        Block("custom_origin_config", "CustomOriginConfig", _CUSTOM),
        Block("vpc_origin_config", "VpcOriginConfig", _VPC),
        Block("s3_origin_config", "S3OriginConfig", _S3),
        Block("origin_shield", "OriginShield", _SHIELD),
    ]
)

ORIGIN_GROUP = Schema(
    [
        Text("origin_id", "Id"),
        Block(
            "failover_criteria", "FailoverCriteria", Schema([TextSet("status_codes", "StatusCodes.Items")])
        ),
        Blocks(
            "member", "Members.Items", Schema([Text("origin_id", "OriginId")]), key="origin_id", ordered=True
        ),
    ]
)
