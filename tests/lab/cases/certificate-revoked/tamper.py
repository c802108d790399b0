for certificate in world["111111111111"]["certificates"].values():
    certificate.update(Status="REVOKED", RevocationReason="UNSPECIFIED")
