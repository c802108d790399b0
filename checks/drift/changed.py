from collections.abc import Iterator

from auditor.checks.base import Check, Evidence
from auditor.inventory.claims import Claim
from auditor.model.attributes import block, text, texts
from auditor.model.diff import Difference, Path, Values, diff, path_text, show
from auditor.model.finding import Confidence, Finding, Outcome, Severity
from auditor.model.secret import HIDDEN, Secret
from auditor.services.resource_type import Holding
from auditor.terraform.change import Action

from ..drift.rivals import is_association, written_by_rival
from ..wording import capital, content, named

_ANOTHER_SECRET = "(another secret)"
_COSMETIC = ("tags", "comment")
_ADOPT = "If the change is wanted, write it into the configuration. Otherwise apply."


def find(evidence: Evidence) -> Iterator[Finding]:
    inventory = evidence.inventory
    for claim in inventory.selected:
        if not isinstance(live := inventory.live(claim), dict):
            continue
        if claim.holding is Holding.FORBIDS:
            if not inventory.owners(claim.key):
                yield _report(claim, Difference((), None, content(claim.key, live)), evidence)
        else:
            stored, found = (
                claim.kind.comparable(values, claim.stack.provider) for values in (claim.values, live)
            )
            differences = [
                each
                for each in diff(stored, found)
                if not is_association(claim, each, inventory) and not _provider_ignores(claim, each.path)
            ]
            if differences and not written_by_rival(claim, live, inventory):
                yield from (_report(claim, each, evidence) for each in differences)


def _provider_ignores(claim: Claim, path: Path) -> bool:
    """Terraform never sees a tag that its provider's `ignore_tags` names."""
    written = claim.stack.configured if path[0] == "tags" else None
    instance = written.instance(claim.instance.address) if written else None
    ignored = block(dict(instance.provider.values), "ignore_tags") if instance and instance.provider else {}
    tag = str(path[-1])
    return tag in texts(ignored, "keys") or tag.startswith(tuple(texts(ignored, "key_prefixes")))


def _report(claim: Claim, found: Difference, evidence: Evidence) -> Finding:
    path = claim.kind.own_path(found.path)
    stays = _why_it_stays(claim, path, found, evidence)
    hidden = path[0] in claim.instance.sensitive and path[0] in (
        "records",
        "tags",
        "comment",
        "search_string",
    )
    finding = Finding(
        outcome=Outcome.DRIFT,
        confidence=Confidence.CERTAIN,
        severity=Severity.LOW if stays or path[0] in _COSMETIC else Severity.MEDIUM,
        summary=(
            f"{capital(named(claim.key))}{_known_as(claim)} was changed outside Terraform. "
            f"{stays or _undoing(claim, path, found)}"
        ),
        attribute=path_text(path),
        state_value=HIDDEN if hidden else show(found.left),
        live_value=_ANOTHER_SECRET if hidden or isinstance(found.right, Secret) else show(found.right),
        fix="Run `terraform apply -refresh-only` to bring the state up to date." if stays else _ADOPT,
    )
    return evidence.on(claim, finding, path[:1])


def _known_as(claim: Claim) -> str:
    """An id or an ARN tells nobody which site it is."""
    aliases, values = claim.values.get("aliases"), claim.values
    name = (
        min(aliases, default="")
        if isinstance(aliases, frozenset)
        else text(values, "domain_name") or text(values, "name")
    )
    return f" ({name})" if name else ""


def _why_it_stays(claim: Claim, path: Path, found: Difference, evidence: Evidence) -> str | None:
    stack, address = claim.stack, claim.instance.address
    if stack.ignores(address, path):
        return "ignore_changes covers it, so the next apply leaves it as it is."
    change = evidence.predictions.change_to(stack, address)
    if (
        change
        and change.action is Action.NO_OP
        and (stack.plan or _is_written(claim, change.after, found, evidence))
    ):
        return "The next apply leaves it as it is."
    return None


def _is_written(claim: Claim, after: Values, found: Difference, evidence: Evidence) -> bool:
    """Whether the configuration is known to say what is live, and not merely not known to differ."""
    wanted = claim.kind.objects(after, evidence.inventory.cloud, from_config=True).get(claim.key, {})
    return any(each.path == found.path and each.right == found.right for each in diff(claim.values, wanted))


def _undoing(claim: Claim, path: Path, found: Difference) -> str:
    if path == ("web_acl_id",) and not found.left:
        return "The next apply detaches the web ACL, which leaves the distribution unprotected."
    if claim.holding is Holding.MAY_OWN:
        return "The next apply undoes it if the bucket's configuration declares its replication."
    if path[0] in claim.kind.forces_replacement:
        return "The next apply replaces the resource."
    return (
        "The next apply removes what was added." if found.left is None else "The next apply changes it back."
    )


CHECK = Check(
    slug="changed",
    outcome=Outcome.DRIFT,
    summary="An attribute in AWS differs from the state.",
    explanation="""
        Canonical values are compared, so spelling is never a finding: case, final dots, escapes, TXT
        quoting, the order of a set, null against empty, AWS's defaults and generated ids. An attribute
        that the state's provider did not have is not compared.

        Each attribute is one finding. Tags, comments and whatever the next apply leaves alone are of low
        severity. Write a wanted change into the configuration, or add it to `ignore_changes`, before the
        next apply undoes it.
    """,
    run=find,
)
