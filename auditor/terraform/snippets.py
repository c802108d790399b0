"""HCL and commands that a user can paste."""

import shlex

from auditor.terraform.address import quoted, without_keys


def import_block(address: str, import_id: str) -> str:
    return f"import {{\n  to = {address}\n  id = {quoted(import_id)}\n}}"


def moved_block(old: str, new: str) -> str:
    return f"moved {{\n  from = {old}\n  to   = {new}\n}}"


def forget(address: str, whole_block: bool) -> str:
    """Drop an instance from state and leave its object alone. A `removed` block takes no instance key."""
    if not whole_block:
        return command("state", "rm", address)
    return removed_block(address)


def removed_block(address: str) -> str:
    return f"removed {{\n  from = {without_keys(address)}\n  lifecycle {{\n    destroy = false\n  }}\n}}"


def ignore_changes(attribute: str) -> str:
    return f"lifecycle {{\n  ignore_changes = [{attribute}]\n}}"


def command(*words: str) -> str:
    return shell("terraform", *words)


def shell(*words: str) -> str:
    return shlex.join(words)
