"""A small stack as data, and the module that it is written out as."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import ClassVar, TypeVar

from .hcl import Body, Nested, Raw, block, nested

B = TypeVar("B", bound="Block")
EU = "eu-west-1"
TWO_PROVIDERS = "aws5"
"""The rig that reaches a second region by a provider alias. Provider 6 has `region`, and 4 stays in one."""


def root_module(rig: str) -> str:
    text = block('provider "aws"', {"region": "us-east-1"})
    if rig == TWO_PROVIDERS:
        text += block('provider "aws"', {"alias": "eu", "region": EU})
    return text


def passed_providers(rig: str) -> Raw | None:
    return Raw("{ aws = aws, aws.eu = aws.eu }") if rig == TWO_PROVIDERS else None


def requirements(rig: str) -> str:
    aws: Body = {"source": "hashicorp/aws"}
    if rig == TWO_PROVIDERS:
        aws["configuration_aliases"] = Raw("[aws.eu]")
    return block("terraform", {"required_providers": nested(aws=aws)})


@dataclass(kw_only=True)
class Block:
    """One resource block. Blocks refer to each other by `uid`, so that a rename carries its references."""

    TYPE: ClassVar[str]
    label: str
    uid: int = 0
    inner: bool = False
    """Whether it lies in the stack's child module."""
    creates_first: bool = False
    ignores: list[str] = field(default_factory=list)
    waits_for: list[int] = field(default_factory=list)
    triggered: bool = False
    through_locals: bool = False
    in_eu: bool = False

    @property
    def managed(self) -> bool:
        return True

    @property
    def name(self) -> str:
        return f"{'' if self.managed else 'data.'}{self.TYPE}.{self.label}"

    def needs(self) -> list[int]:
        """The blocks that it cannot be written without."""
        return []

    def body(self, scope: Scope) -> Body | None:
        raise NotImplementedError

    def as_alias(self, scope: Scope) -> tuple[str, str]:
        """The name and the zone id of an alias record that leads to it."""
        raise NotImplementedError


@dataclass(kw_only=True)
class Adjustable(Block):
    """A block that is a few fixed arguments, and any choice of options laid over them."""

    OPTIONS: ClassVar[dict[str, Body]] = {}
    ODD_OPTIONS: ClassVar[dict[str, Body]] = {}
    """Only an edit takes these, since the first apply of a scenario must succeed."""
    options: list[str] = field(default_factory=list)

    def fixed(self, scope: Scope) -> Body:
        raise NotImplementedError

    def body(self, scope: Scope) -> Body:
        body = self.fixed(scope)
        for option in self.options:
            body |= (self.OPTIONS | self.ODD_OPTIONS)[option]
        return body


@dataclass
class Stack:
    id: str
    rig: str
    blocks: dict[int, Block] = field(default_factory=dict)
    child: str = "part"
    child_key: str = ""
    """Empty, `[0]` or `["a"]`: how the child module is repeated."""
    child_waits: bool = False
    """Whether the child module depends on the release, so that a new release defers its lookups."""
    release: int = 1
    last_uid: int = 0

    @property
    def domain(self) -> str:
        return f"{self.id}.example.com"

    def add(self, new: B) -> B:
        self.last_uid = new.uid = self.last_uid + 1
        self.blocks[new.uid] = new
        if any(other.name == new.name for other in self.blocks.values() if other is not new):
            new.label += f"_{new.uid}"
        return new

    def all(self, kind: type[B]) -> list[B]:
        return [each for each in self.blocks.values() if isinstance(each, kind)]

    def get(self, uid: int, kind: type[B]) -> B:
        found = self.blocks[uid]
        assert isinstance(found, kind)
        return found

    def drop(self, uid: int) -> list[int]:
        """Take out a block and whatever needs it, and return all that went."""
        gone = [uid] if self.blocks.pop(uid, None) else []
        for other in [each for each in self.blocks.values() if uid in each.needs()]:
            gone += self.drop(other.uid)
        return gone

    @property
    def child_address(self) -> str:
        return f"module.{self.child}{self.child_key}"

    def address(self, each: Block) -> str:
        """Relative to the stack's own module."""
        return f"{self.child_address}.{each.name}" if each.inner else each.name

    def files(self, extra: str = "") -> dict[str, str]:
        return _Writer(self).files(extra)


class _Writer:
    def __init__(self, stack: Stack) -> None:
        self.stack = stack
        self.text: dict[bool, list[str]] = defaultdict(list)
        self.locals: dict[bool, Body] = defaultdict(dict)
        self.inputs: Body = {}
        self.outputs: Body = {}

    def files(self, extra: str) -> dict[str, str]:
        stack = self.stack
        for each in stack.blocks.values():
            self._resource(each)
        has_child = any(each.inner for each in stack.blocks.values())
        for inner in (False, True):
            triggers = any(each.triggered and each.inner == inner for each in stack.blocks.values())
            if triggers or (not inner and has_child and stack.child_waits):
                self.text[inner].append(
                    block('resource "terraform_data" "release"', {"input": stack.release})
                )
            if self.locals[inner]:
                self.text[inner].append(block("locals", self.locals[inner]))
        files = {}
        if has_child:
            call = {
                "source": "./child",
                "providers": passed_providers(stack.rig),
                "count": 1 if stack.child_key == "[0]" else None,
                "for_each": Raw('toset(["a"])') if stack.child_key == '["a"]' else None,
                "depends_on": Raw("[terraform_data.release]") if stack.child_waits else None,
            }
            self.text[False].append(block(f'module "{stack.child}"', call | self.inputs))
            self.text[True] += [f'variable "{name}" {{}}\n' for name in self.inputs]
            self.text[True] += [block(f'output "{n}"', {"value": v}) for n, v in self.outputs.items()]
            files["child/main.tf"] = "\n".join([requirements(stack.rig), *self.text[True]])
        return files | {"main.tf": "\n".join([requirements(stack.rig), *self.text[False], extra])}

    def _resource(self, each: Block) -> None:
        body = each.body(Scope(self, each))
        if body is None:
            return
        if each.in_eu and self.stack.rig != "aws4":
            body |= {"region": EU} if self.stack.rig == "aws6" else {"provider": Raw("aws.eu")}
        awaited = [self.stack.blocks[uid] for uid in each.waits_for if uid in self.stack.blocks]
        names = [
            Raw(other.name if other.inner == each.inner else f"module.{self.stack.child}")
            for other in awaited
            if other.managed and (other.inner or not each.inner)
        ]
        lifecycle: Body = {
            "create_before_destroy": each.creates_first or None,
            "ignore_changes": list(map(Raw, each.ignores)) or None,
            "replace_triggered_by": Raw("[terraform_data.release]") if each.triggered else None,
        }
        body["depends_on"] = list(dict.fromkeys(names)) or None
        if each.managed and any(lifecycle.values()):
            body["lifecycle"] = Nested([lifecycle])
        mode = "resource" if each.managed else "data"
        self.text[each.inner].append(block(f'{mode} "{each.TYPE}" "{each.label}"', body))


@dataclass
class Scope:
    """What a block sees while it is written."""

    writer: _Writer
    owner: Block

    @property
    def stack(self) -> Stack:
        return self.writer.stack

    def ref(self, uid: int, template: str) -> Raw:
        """An expression in which `@` is the block `uid`, led through a variable, output or local."""
        target = self.stack.blocks[uid]
        text = Raw(template.replace("@", target.name))
        name = re.sub(r"\W+", "_", text).strip("_")
        if target.inner and not self.owner.inner:
            self.writer.outputs[name] = text
            text = Raw(f"{self.stack.child_address}.{name}")
        elif self.owner.inner and not target.inner:
            self.writer.inputs[name] = text
            text = Raw(f"var.{name}")
        return self.local(name, text) if self.owner.through_locals else text

    def local(self, name: str, item: object) -> Raw:
        self.writer.locals[self.owner.inner][name] = item
        return Raw(f"local.{name}")
