"""Read-only access to AWS: credentials, accounts, pacing, retries and snapshots."""
