"""All four services, as far as they have been fetched."""

from collections.abc import Callable
from functools import partial

from auditor.aws.facts import Facts
from auditor.services.acm.live import Acm
from auditor.services.cloudfront.live import CloudFront
from auditor.services.fetch_request import FetchRequest
from auditor.services.route53.live import Route53
from auditor.services.s3.live import S3


class Cloud:
    def __init__(self, live: Facts, regions: tuple[str, ...] = ()) -> None:
        """`regions` narrows every search for certificates."""
        self.live = live
        self.cloudfront = CloudFront(live)
        self.route53 = Route53(live)
        self.acm = Acm(live, regions)
        self.s3 = S3(live)
        self.rounds = 0
        """How many have been fetched. What was worked out from it holds until the next."""

    def fetch(self, wants: FetchRequest, after_route53: Callable[[], None] | None = None) -> None:
        """One round. Each service has a rate limit of its own, so they run side by side.

        `after_route53` runs while the others may still be read, so it must look at nothing of theirs.
        """

        def route53() -> None:
            self.route53.fetch(wants)
            if after_route53:
                after_route53()

        self.rounds += 1
        self.live.together(
            partial(self.cloudfront.fetch, wants),
            route53,
            partial(self.acm.fetch, wants),
            partial(self.s3.fetch, wants),
            *(partial(read.fetch, self.live) for read in wants.reads),
        )
        if wants.if_possible:
            with self.live.optionally():
                self.fetch(wants.if_possible)
