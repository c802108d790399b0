"""Where `moved` blocks take a state's instances."""

import re
from collections.abc import Iterable, Sequence

from auditor.terraform.address import KEY_PATTERN, module_path


def moved_addresses(addresses: Iterable[str], moves: Sequence[tuple[str, str]]) -> dict[str, str]:
    """New addresses by old, for those that move. A move inside a module holds for each of its instances."""
    rules = [_Move(old, new) for old, new in moves]
    existing = set(addresses) if rules else set()
    moved = {}
    for address in existing:
        current = address
        for _ in rules:  # moves may chain, in any order
            after = next(filter(None, (rule(current) for rule in rules)), current)
            if after == current or after in existing:  # Terraform moves nothing onto what is there
                break
            current = after
        if current != address:
            moved[address] = current
    return moved


class _Move:
    def __init__(self, old: str, new: str) -> None:
        shared = []
        for ours, theirs in zip(module_path(old), module_path(new), strict=False):
            if ours != theirs:
                break
            shared.append(ours)
        prefix = "".join(f"{step}." for step in shared)
        holder = "".join(rf"{re.escape(step)}(?:{KEY_PATTERN})?\." for step in shared)
        # Moving to one instance takes only the instance that has no key.
        follows = r"(?=$|\.)" if new.endswith("]") else r"(?=$|[.\[])"
        self._old = re.compile(f"({holder}){re.escape(old.removeprefix(prefix))}{follows}")
        self._new = new.removeprefix(prefix)

    def __call__(self, address: str) -> str | None:
        found = self._old.match(address)
        return found[1] + self._new + address[found.end() :] if found else None
