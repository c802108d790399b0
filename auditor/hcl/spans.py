"""Where the blocks and arguments of a file lie, for edits that leave all else as it was."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import tree_sitter_hcl
from tree_sitter import Language, Node, Parser


class Span(NamedTuple):
    """Byte offsets."""

    start: int
    end: int


@dataclass(frozen=True, kw_only=True)
class Item:
    """An argument or a block."""

    name: str
    span: Span
    line: int
    value: Span | None = None
    """An argument's expression. None for a block."""
    body: Span | None = None
    """What lies between a block's braces."""
    items: list["Item"] = field(default_factory=list)
    """A block's contents, or the entries of an object that is written out."""
    elements: list[Span] | None = None
    """Those of a list that is written out."""
    is_constant: bool = False
    """It refers to nothing."""

    def named(self, name: str) -> "Item | None":
        return next((item for item in self.items if item.name == name), None)

    def walk(self) -> Iterator["Item"]:
        """It, and all that it holds."""
        yield self
        for item in self.items:
            yield from item.walk()


def items_of(data: bytes) -> list[Item] | None:
    """The top-level items of a file in the native syntax; None if it does not parse as it stands."""
    root = Parser(Language(tree_sitter_hcl.language())).parse(data).root_node
    if root.has_error:
        return None
    return _contents(root)


def _children(node: Node, *kinds: str) -> list[Node]:
    return [child for child in node.children if child.type in kinds]


def _span(node: Node) -> Span:
    return Span(node.start_byte, node.end_byte)


def _contents(parent: Node) -> list[Item]:
    nodes = [node for body in _children(parent, "body") for node in _children(body, "attribute", "block")]
    return [_item(node) for node in nodes]


def _item(node: Node) -> Item:
    name = (node.children[0].text or b"").decode().strip('"')
    span, line, is_constant = _span(node), node.start_point[0] + 1, _is_constant(node)
    if node.type == "block":
        body = Span(_children(node, "block_start")[0].end_byte, _children(node, "block_end")[0].start_byte)
        return Item(
            name=name, span=span, line=line, is_constant=is_constant, body=body, items=_contents(node)
        )

    value = _children(node, "expression")[-1]
    entries, elements = [], None
    if value.child_count == 1 and value.children[0].type == "collection_value":
        collection = value.children[0].children[0]
        if collection.type == "tuple":
            elements = [_span(element) for element in _children(collection, "expression")]
        else:
            entries = [_item(entry) for entry in _children(collection, "object_elem")]
    return Item(
        name=name,
        span=span,
        line=line,
        is_constant=is_constant,
        value=_span(value),
        items=entries,
        elements=elements,
    )


def _is_constant(node: Node) -> bool:
    waiting = [node]
    while waiting:
        node = waiting.pop()
        if node.type == "variable_expr":
            return False
        if node.type == "object_elem":  # a bare key parses as a variable
            waiting.append(node.children[-1])
        else:
            waiting += node.children
    return True
