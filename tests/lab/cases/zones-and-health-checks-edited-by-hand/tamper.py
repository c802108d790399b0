route53 = client("route53")
zones = {z["Name"]: z["Id"].rpartition("/")[2] for z in route53.list_hosted_zones()["HostedZones"]}
checks = {
    c["HealthCheckConfig"]["FullyQualifiedDomainName"]: c["Id"]
    for c in route53.list_health_checks()["HealthChecks"]
}
tags = [{"Key": "Team", "Value": "ops"}]
route53.update_hosted_zone_comment(Id=zones["example.org."], Comment="do not touch")
route53.change_tags_for_resource(ResourceType="hostedzone", ResourceId=zones["example.net."], AddTags=tags)
route53.change_tags_for_resource(
    ResourceType="healthcheck", ResourceId=checks["tagged.example.net"], AddTags=tags
)
route53.delete_health_check(HealthCheckId=checks["deleted.example.net"])
