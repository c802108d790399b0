route53 = client("route53")
regions = "us-east-1 us-west-1 us-west-2 eu-west-1 ap-southeast-1 ap-southeast-2 ap-northeast-1 sa-east-1"
for check in route53.list_health_checks()["HealthChecks"]:
    route53.update_health_check(HealthCheckId=check["Id"], Regions=regions.split())
