acm = client("acm")
for certificate in acm.list_certificates()["CertificateSummaryList"]:
    acm.delete_certificate(CertificateArn=certificate["CertificateArn"])
