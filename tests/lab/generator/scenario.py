"""One scenario from a seed: a stack, some edits, and the files that Terraform is given."""

import re
from copy import deepcopy
from dataclasses import dataclass, field
from random import Random

from .blocks.buckets import Bucket
from .blocks.records import Records
from .blocks.zones import Zone
from .edits import EDITS, Draft
from .families import FAMILIES
from .grow import Grower
from .hands import Hand
from .hcl import Raw, block, nested
from .stack import Stack, passed_providers

ID = re.compile(r"(?<![a-zA-Z0-9])s\d{3}(?![a-zA-Z0-9])")


def owner(text: str | None) -> str:
    """The scenario that an address, a name or a path belongs to."""
    found = ID.search(text or "")
    return found[0] if found else ""


@dataclass
class Scenario:
    id: str
    family: str
    story: list[str]
    before: dict[str, str]
    after: dict[str, str]
    """Files, by their path from the root module."""
    zones: list[tuple[str, bool]]
    """The name of each zone that is made by hand first, and whether it is private."""
    hands: list[Hand] = field(default_factory=list)
    inline_before: list[str] = field(default_factory=list)
    inline_after: list[str] = field(default_factory=list)
    """Buckets that declare replication themselves. Any other bucket's state merely mirrors it."""


def generate(seed: int, rig: str, number: int) -> Scenario:
    """Depends on nothing but its arguments, so that any scenario can be made again alone."""
    rng = Random(f"{seed} {rig} {number}")
    before = Stack(f"s{number:03}", rig, child_key=rng.choice(["", "", "[0]", '["a"]']))
    before.child_waits = rng.random() < 0.2
    bold = number % 2 == 0
    family = rng.choices(list(FAMILIES), list(FAMILIES.values()))[0]
    grower = Grower(before, rng, bold)
    family(grower)
    editor = Grower(deepcopy(before), rng, bold)
    editor.inner_share = grower.inner_share
    draft = Draft(before, editor)
    story = _edit(draft, rng, rng.choices([1, 2, 3], [40, 38, 22])[0])
    statements = _moves(draft) + _removals(draft)
    return Scenario(
        id=before.id,
        family=family.__name__,
        story=story,
        before=_files(before, "", ""),
        after=_files(draft.stack, statements, _imports(draft)),
        zones=[(zone.domain, zone.private) for zone in before.all(Zone) if not zone.managed],
        hands=grower.hands + draft.hands,
        inline_before=[bucket.bucket for bucket in before.all(Bucket) if bucket.rules],
        inline_after=[bucket.bucket for bucket in draft.stack.all(Bucket) if bucket.rules],
    )


def _edit(draft: Draft, rng: Random, count: int) -> list[str]:
    """Edits lean towards the block that was edited last, since that is where they interact."""
    story: list[str] = []
    last = None
    for _ in range(200):
        options = [
            ((each, function), weight * (3 if each is last else 1))
            for each in draft.stack.blocks.values()
            for kind, weight, function in EDITS
            if isinstance(each, kind)
        ]
        if len(story) == count or not options:
            break
        each, function = rng.choices([pair for pair, _ in options], [weight for _, weight in options])[0]
        name = each.name
        if (told := function(draft, each)) is not None:
            story.append(f"{function.__name__} {name} {told}".strip())
            last = each
    return story


def _files(stack: Stack, statements: str, imports: str) -> dict[str, str]:
    call = block(
        f'module "{stack.id}"', {"source": f"./{stack.id}", "providers": passed_providers(stack.rig)}
    )
    files = {f"{stack.id}/{path}": text for path, text in stack.files(statements).items()}
    return files | {f"{stack.id}.tf": call + imports}


def _moves(draft: Draft) -> str:
    before, after = draft.before, draft.stack
    pairs = []
    if draft.child_moved and before.child_address != after.child_address:
        pairs.append((before.child_address, after.child_address))
    for uid in sorted(draft.moved & before.blocks.keys() & after.blocks.keys()):
        old, new = before.blocks[uid], after.blocks[uid]
        source, target = (after if draft.child_moved else before).address(old), after.address(new)
        if isinstance(old, Records) and isinstance(new, Records) and old.shape != new.shape:
            keys = new.instance_keys()
            pairs += [
                (source + k, target + keys[item]) for item, k in old.instance_keys().items() if item in keys
            ]
        else:
            pairs.append((source, target))
    return "".join(block("moved", {"from": Raw(old), "to": Raw(new)}) for old, new in pairs if old != new)


def _removals(draft: Draft) -> str:
    """Terraform 1.5 has no `removed` block, so there the resource is taken out of the state."""
    text = ""
    for each in (draft.before.blocks[uid] for uid in draft.forgotten):
        if draft.stack.rig == "aws4":
            draft.by_hand("state rm", each)
        elif each.managed:
            address = (draft.stack if draft.child_moved else draft.before).address(each)
            text += block(
                "removed", {"from": Raw(re.sub(r"\[.*?\]", "", address)), "lifecycle": nested(destroy=False)}
            )
    return text


def _imports(draft: Draft) -> str:
    text, stack = "", draft.stack
    for uid, import_id in draft.imports.items():
        if isinstance(each := stack.blocks.get(uid), Records):
            address = f"module.{stack.id}.{stack.address(each)}{next(iter(each.instance_keys().values()))}"
            text += block("import", {"to": Raw(address), "id": import_id})
    return text
