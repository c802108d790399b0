"""Which findings the user asked to see."""

from auditor.model.finding import Finding
from auditor.model.patterns import matches, matches_path
from auditor.model.settings import Selection


def is_selected(finding: Finding, selection: Selection) -> bool:
    return (
        finding.severity.rank >= selection.min_severity.rank
        and (not selection.services or finding.service is None or finding.service in selection.services)
        and (not selection.checks or any(matches(pattern, finding.check) for pattern in selection.checks))
        and (not selection.addresses or _has_address(finding, selection.addresses))
    )


def _has_address(finding: Finding, patterns: tuple[str, ...]) -> bool:
    """A conflict concerns each of its owners, whichever one it was reported on."""
    addresses = (finding.address, *(owner.address for owner in finding.owners))
    return any(matches_path(pattern, address) for pattern in patterns for address in addresses)
