"""The reads of ACM."""

from auditor.aws.operations import TOKEN, Probe, scan_read

# By default ACM lists only some RSA keys.
_COMMON_KEYS = {"keyTypes": ["RSA_2048", "RSA_3072", "RSA_4096", "EC_prime256v1", "EC_secp384r1"]}
_ON_A_CERTIFICATE = Probe(
    after="ListCertificates",
    naming=lambda page: {"CertificateArn": page["CertificateSummaryList"][0]["CertificateArn"]},
)

LIST_CERTIFICATES = scan_read(
    "acm",
    "ListCertificates",
    "CertificateSummaryList",
    TOKEN,
    probe=Probe({"MaxItems": 1, "Includes": _COMMON_KEYS}, every_region=True),
)
DESCRIBE_CERTIFICATE = scan_read("acm", "DescribeCertificate", "Certificate", probe=_ON_A_CERTIFICATE)
LIST_TAGS = scan_read("acm", "ListTagsForCertificate", probe=_ON_A_CERTIFICATE)
