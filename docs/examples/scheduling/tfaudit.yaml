states:
  - s3://example-terraform-state/**
accounts:
  - arn:aws:iam::222222222222:role/tfaudit
columns: [severity, summary, status, team, deadline, fix, changed_by, changed_at, state, address, id]
webhook:
  format: slack # the URL comes from TFAUDIT_WEBHOOK_URL
  remind_days: 3 # of critical findings that are still open
