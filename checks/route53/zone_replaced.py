from collections.abc import Iterator

from auditor.checks.base import Check, Evidence
from auditor.inventory.fetch import Need
from auditor.model.attributes import text
from auditor.model.finding import Finding, Outcome, Severity
from auditor.model.names import canonical_name
from auditor.services import catalog
from auditor.terraform.change import Action

from ..wording import certainty, listing, proviso


def find(evidence: Evidence) -> Iterator[Finding]:
    for claim in evidence.inventory.of_type(catalog.ZONE):
        change = evidence.predictions.change_to(claim.stack, claim.instance.address)
        zone = evidence.inventory.zone_of(claim.key)
        if not change or change.action is not Action.REPLACE or not zone or zone.private:
            continue
        servers = text(change.before, "delegation_set_id")
        keeps_servers = servers and servers == text(change.after, "delegation_set_id")
        if canonical_name(text(change.after, "name")) == zone.name and not keeps_servers:
            because = f" because of {listing(sorted(change.forced_by))}" if change.forced_by else ""
            declare = f'Write delegation_set_id = "{servers}", as the zone has it. ' if servers else ""
            finding = Finding(
                outcome=Outcome.OUTAGE,
                confidence=certainty(change.assumptions),
                condition=proviso(change.assumptions),
                severity=Severity.CRITICAL,
                summary=(
                    f"The next apply replaces zone {zone.name}{because}. The new one has other "
                    "name servers, so nothing in it resolves until its delegation is changed."
                ),
                fix=f"{declare}Give the zone prevent_destroy, unless the move is planned.",
                caused_by_plan=claim.stack.plan is not None,
            )
            yield evidence.on(claim, finding)


CHECK = Check(
    slug="zone-replaced",
    outcome=Outcome.OUTAGE,
    summary="The next apply replaces a public zone with one of the same name.",
    explanation="""
        A new zone gets new name servers, while the registrar or the parent zone still points at the old
        ones. The usual cause is an imported zone whose reusable delegation set is not in the configuration.

        Declare `delegation_set_id`, and protect zones with `prevent_destroy`.
    """,
    needs=(Need.OWNED, Need.FORECASTS),
    run=find,
)
