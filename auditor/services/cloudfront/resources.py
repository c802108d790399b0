"""CloudFront's resource type."""

from collections.abc import Mapping

from auditor.model.attributes import Attributes, text
from auditor.model.diff import Values
from auditor.model.keys import DistributionKey, Key
from auditor.model.presence import Reading
from auditor.services.cloud import Cloud
from auditor.services.cloudfront.distribution import distribution_from_terraform
from auditor.services.fetch_request import FetchRequest
from auditor.services.resource_type import ResourceType
from auditor.services.tags import tags_from_terraform


class DistributionResource(ResourceType):
    name = "aws_cloudfront_distribution"
    service = "cloudfront"
    forces_replacement = ("staging",)

    def objects(
        self, attributes: Attributes, cloud: Cloud, from_config: bool = False
    ) -> Mapping[Key, Values]:
        values = distribution_from_terraform(attributes, from_config)
        values["tags"] = tags_from_terraform(attributes, from_config)
        return {DistributionKey(name): values} if (name := text(attributes, "id")) else {}

    def read(self, cloud: Cloud, key: Key) -> Reading[Values]:
        return cloud.cloudfront.settings(str(key))

    def want(self, key: Key, attributes: Attributes, wants: FetchRequest) -> None:
        arn = text(attributes, "arn")
        wants.distributions.add(arn if arn.endswith(f"/{key}") else str(key))
