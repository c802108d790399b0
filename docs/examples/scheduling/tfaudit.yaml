states:
  - s3://example-terraform-state/**
accounts:
  - arn:aws:iam::222222222222:role/tfaudit
webhook:
  format: slack # the URL comes from TFAUDIT_WEBHOOK_URL
