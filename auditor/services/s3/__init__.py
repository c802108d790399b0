"""S3: replication, and the versioning that it needs."""
