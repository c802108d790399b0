"""Wire one run of `why` together: states, AWS or a snapshot, and the inquiry."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from auditor.aws.facts import Facts, Snapshot
from auditor.inventory.owners_file import owners_beside
from auditor.model.incident import Incident
from auditor.model.settings import Settings
from auditor.run.opening import Inputs, load_snapshot, open_run
from auditor.services.route53.live import Route53
from auditor.why.context import OlderSnapshot, WhyContext
from auditor.why.investigate import Investigation
from auditor.why.ownership import Ownership, read_claims

_PATIENCE_SECONDS = 2.0


@dataclass(frozen=True, kw_only=True)
class Question:
    name: str
    type: str | None = None
    since: datetime | timedelta | None = None
    resolve: bool = False
    resolver: tuple[str, int] | None = None
    snapshot: str | None = None
    earlier_snapshot: str | None = None


def investigate(
    settings: Settings,
    question: Question,
    on_page: Callable[[], None] | None = None,
    meanwhile: Callable[[Incident], None] | None = None,
) -> tuple[Incident, Snapshot]:
    """`meanwhile` is given the answer without CloudTrail, if the search takes long."""
    older = _older(question.earlier_snapshot) if question.earlier_snapshot else None
    with open_run(settings, Inputs(snapshot=question.snapshot)) as run:
        cloud, live, loaded, owners = run.cloud, run.cloud.live, run.loaded, run.owners
        claims = read_claims(loaded.stacks, cloud)
        recorded = owners_beside(owners, loaded.stacks, claims) if owners else {}
        ownership = Ownership(claims, loaded.origins, recorded, cloud)
        context = WhyContext(
            name=question.name, type=question.type, cloud=cloud, ownership=ownership, older=older
        )
        investigation = Investigation(context, loaded.problems)

        def answer() -> Incident:
            incident = investigation.incident()
            return replace(
                incident,
                states=tuple(stack.name for stack in loaded.stacks),
                owners_taken=owners.taken if owners else None,
                notes=(*incident.notes, *loaded.notes),
            )

        investigation.look()
        since = live.now - question.since if isinstance(question.since, timedelta) else question.since
        with _if_slow(meanwhile, answer):
            investigation.search(since, on_page)
        incident = answer()
        if question.resolve:
            from auditor.why.public_dns import with_dns

            incident = with_dns(incident, cloud.route53, question.resolver)
    return incident, live.snapshot()


@contextmanager
def _if_slow(tell: Callable[[Incident], None] | None, answer: Callable[[], Incident]) -> Iterator[None]:
    if tell is None:
        yield
        return
    timer = threading.Timer(_PATIENCE_SECONDS, tell, [answer()])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()


def _older(path: str) -> OlderSnapshot:
    snapshot = load_snapshot(path)
    route53 = Route53(Facts(snapshot))
    return OlderSnapshot(
        f"{path} (a snapshot of {snapshot.taken:%Y-%m-%d})",
        dict(route53.records_seen()),
        {zone.id: zone.name for zone in route53.zones.by_id.values()},
    )
