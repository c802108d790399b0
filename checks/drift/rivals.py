"""Differences that another owner explains. Those are churn, or no finding at all, and not drift."""

from auditor.inventory.claims import Claim
from auditor.inventory.inventory import Inventory
from auditor.model.diff import Difference, Values, differs
from auditor.model.keys import AssociationKey, ZoneKey


def written_by_rival(claim: Claim, live: Values, inventory: Inventory) -> bool:
    rivals = (other for other in inventory.claims.owning(claim.key) if other is not claim)
    return any(differs(other.values, claim.values) and not differs(other.values, live) for other in rivals)


def is_association(claim: Claim, found: Difference, inventory: Inventory) -> bool:
    """A zone's state mirrors the VPCs that association resources attach."""
    if not isinstance(claim.key, ZoneKey) or len(found.path) < 2 or found.path[0] != "vpc":
        return False
    return AssociationKey(claim.key.id, str(found.path[1])) in inventory.claims.by_key
