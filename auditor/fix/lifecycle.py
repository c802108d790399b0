"""Patches to a resource's `lifecycle` and other switches."""

from auditor.fix.patch import Edit, NoPatch, Patch
from auditor.fix.sources import SourceFile, Sources
from auditor.hcl.spans import Item, Span
from auditor.inventory.stack import Stack
from auditor.predict.harms import Harm

_CREATE_FIRST = "create_before_destroy"


def destroy_first_patch(harm: Harm, sources: Sources) -> Patch | None:
    """Take create_before_destroy off a resource, and off those that it inherits that from."""
    stack, edits, names = harm.apply.stack, [], []
    for source in harm.apply.dependencies.create_first_sources(harm.change.block):
        if source.location is None:
            continue
        file = sources.written_at(stack, source.block, source.location)
        argument = file.at(source.location.line, _CREATE_FIRST)
        if argument is None:
            return None
        lifecycle = file.holder_of(argument)
        edits.append(file.remove(lifecycle.span if len(lifecycle.items) == 1 else argument.span))
        names.append(source.block)
    if not edits:
        return None
    return Patch(f"takes {_CREATE_FIRST} off {', '.join(names)}", tuple(edits))


def create_first_patch(stack: Stack, block: str, sources: Sources) -> Patch:
    file, resource = sources.resource(stack, block)
    edit = _set_in_lifecycle(file, resource, _CREATE_FIRST, "true")
    return Patch(f"adds {_CREATE_FIRST} to {block}", (edit,))


def overwrite_patch(stack: Stack, block: str, sources: Sources) -> Patch:
    file, resource = sources.resource(stack, block)
    return Patch(
        f"adds allow_overwrite to {block}", (set_argument(file, resource, "allow_overwrite", "true"),)
    )


def ignore_patch(stack: Stack, block: str, attribute: str, sources: Sources) -> Patch:
    file, resource = sources.resource(stack, block)
    entry = f'"{attribute}"' if stack.state.format < 4 else attribute  # as Terraform 0.11 wants it
    lifecycle = resource.named("lifecycle")
    ignored = lifecycle.named("ignore_changes") if lifecycle else None
    if ignored and ignored.elements:
        end = ignored.elements[-1].end
        edit = file.replace(Span(end, end), f", {entry}")
    else:
        edit = _set_in_lifecycle(file, resource, "ignore_changes", f"[{entry}]")
    return Patch(f"has {block} ignore changes to {attribute}", (edit,))


def set_argument(file: SourceFile, block: Item, name: str, value: str) -> Edit:
    argument = block.named(name)
    if argument is None:
        return file.add_to(block, f"{name} = {value}")
    if argument.value is None or not argument.is_constant:
        raise NoPatch(f"{name} comes from an expression, which other instances may rely on")
    return file.replace(argument.value, value)


def _set_in_lifecycle(file: SourceFile, resource: Item, name: str, value: str) -> Edit:
    if lifecycle := resource.named("lifecycle"):
        return set_argument(file, lifecycle, name, value)
    gap = (
        "" if file.text(resource.span).removesuffix("}").rstrip(" \t").endswith(("\n\n", "\n\r\n")) else "\n"
    )
    return file.add_to(resource, f"{gap}lifecycle {{\n  {name} = {value}\n}}")
