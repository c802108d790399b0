"""Route 53: records, zones, VPC associations, health checks and exclusive record lists."""
