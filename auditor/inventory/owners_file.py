"""The JSON of `tfaudit inventory`, read back to learn who owns what in states that a run is not given."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from auditor.files.versioned import StoredFormat
from auditor.inventory.claims import Claim
from auditor.inventory.stack import Stack
from auditor.model.finding import Owner
from auditor.model.keys import CertificateKey, DistributionKey, Key
from auditor.model.owners import INVENTORY_SCHEMA, OwnersFile
from auditor.model.report import StateSummary

Held = tuple[str, Key]
"""An address, and an object that it owns."""

_NEXT_STEP = "Give a file written by `tfaudit inventory --format json`."


def owners_beside(
    recorded: OwnersFile, stacks: Sequence[Stack], claims: Iterable[Claim]
) -> dict[Key, list[Owner]]:
    """The recorded owners, less those in the states that the run has at first hand."""
    superseded: set[str] = set()
    likely = sorted(_likely_pairs(recorded, stacks, claims), key=lambda pair: pair[0], reverse=True)
    unmatched = set(stacks)
    # A stack is one state, so of two that were recorded alike the second is another owner.
    for _, stack, name in likely:
        if stack in unmatched and name not in superseded:
            unmatched.remove(stack)
            superseded.add(name)
    others: dict[Key, list[Owner]] = defaultdict(list)
    for entry in recorded.objects:
        for owner in entry.owners:
            if owner.state not in superseded:
                others[entry.key].append(owner)
    return dict(others)


def _likely_pairs(
    recorded: OwnersFile, stacks: Sequence[Stack], claims: Iterable[Claim]
) -> Iterator[tuple[tuple[float, ...], Stack, str]]:
    """Each stack with each recorded state that it may be, and how well the two agree."""
    holders: dict[Held, list[str]] = defaultdict(list)
    for entry in recorded.objects:
        for owner in entry.owners:
            holders[owner.address, entry.key].append(owner.state)
    sizes = Counter(name for names in holders.values() for name in names)
    held = _held_before_plans(stacks, claims)
    for stack in stacks:
        shared: dict[str, list[Key]] = defaultdict(list)
        for pair in held[stack]:
            for name in holders.get(pair, ()):
                shared[name].append(pair[1])
        for state in recorded.states:
            common, size = shared.get(state.name, []), sizes[state.name]
            if _may_be(stack, state, common, size):
                agreement = (stack.name == state.name, bool(stack.state.lineage), len(common), -size)
                yield agreement, stack, state.name


def _may_be(stack: Stack, recorded: StateSummary, common: Sequence[Key], size: int) -> bool:
    if stack.name == recorded.name and "://" in stack.name:  # unlike a path, a URL means one place
        return True
    if stack.state.lineage and recorded.lineage:
        return stack.state.lineage == recorded.lineage
    # Any state can write a record or a replication, but an id that AWS chose came from one apply.
    return 2 * len(common) > size or any(isinstance(key, CertificateKey | DistributionKey) for key in common)


def _held_before_plans(stacks: Sequence[Stack], claims: Iterable[Claim]) -> dict[Stack, set[Held]]:
    """A plan's prior state already has the plan's moves and imports, which no stored state has seen."""
    changes = {
        (stack, change.address): change
        for stack in stacks
        if stack.plan and stack.is_plan_alone
        for change in stack.plan.changes
        if not change.deposed
    }
    held: dict[Stack, set[Held]] = defaultdict(set)
    for claim in claims:
        change = changes.get((claim.stack, claim.instance.address))
        if claim.owns and not (change and change.importing):
            held[claim.stack].add(((change and change.previous_address) or claim.instance.address, claim.key))
    return held


_FORMAT = StoredFormat(
    shape=OwnersFile,
    schema=INVENTORY_SCHEMA,
    marker="objects",
    role="inventory",
    described="an inventory",
    next_step=_NEXT_STEP,
)


def read_owners(raw: bytes, name: str) -> OwnersFile:
    return _FORMAT.read(raw, name)
