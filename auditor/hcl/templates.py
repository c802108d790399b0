"""Turns the pieces of a string or a heredoc into an expression."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from auditor.hcl.syntax import (
    Conditional,
    Expression,
    For,
    FunctionCall,
    Interpolation,
    Literal,
    Template,
)

_ESCAPE = re.compile(r'\\(?:[nrt"\\]|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})|\$\$\{|%%\{')
_ESCAPED = {r"\n": "\n", r"\r": "\r", r"\t": "\t", r"\"": '"', "\\\\": "\\", "$${": "${", "%%{": "%{"}


@dataclass(frozen=True, slots=True)
class Marker:
    """A `${...}` or a `%{...}`."""

    keyword: str
    """`if`, `else`, `endif`, `for` or `endfor`; empty for an interpolation."""
    expression: Expression
    names: Sequence[str]
    strips_before: bool
    strips_after: bool


Piece = str | Marker


def unescape(text: str) -> str:
    """The text between a string's quotes, as it is meant."""
    text = _ESCAPE.sub(lambda match: _ESCAPED.get(match[0]) or _character(int(match[0][2:], 16)), text)
    return unicodedata.normalize("NFC", text)


def quoted(pieces: Sequence[Piece]) -> Expression:
    return _assemble(_stripped([unescape(piece) if isinstance(piece, str) else piece for piece in pieces]))


def heredoc(pieces: Sequence[Piece], *, indented: bool) -> Expression:
    lines: list[Piece] = []
    for piece in pieces:
        if isinstance(piece, str):
            lines.extend(re.findall(r".*\n|.+", piece.replace("$${", "${").replace("%%{", "%{")))
        else:
            lines.append(piece)
    lines = _stripped(lines)
    return _assemble(_dedented(lines) if indented else lines)


def _character(code: int) -> str:
    return "\ufffd" if code > 0x10FFFF or 0xD800 <= code <= 0xDFFF else chr(code)


def _stripped(pieces: Sequence[Piece]) -> list[Piece]:
    """`~` trims the piece beside it, which in a heredoc is at most one line."""
    result = []
    for before, piece, after in zip(["", *pieces], pieces, [*pieces[1:], ""], strict=False):
        if isinstance(piece, str) and isinstance(before, Marker) and before.strips_after:
            piece = piece.lstrip()
        if isinstance(piece, str) and isinstance(after, Marker) and after.strips_before:
            piece = piece.rstrip()
        result.append(piece)
    return result


def _dedented(pieces: Sequence[Piece]) -> list[Piece]:
    indents = {}
    for position, (before, piece) in enumerate(zip(["\n", *pieces], pieces, strict=False)):
        if not (isinstance(before, str) and before.endswith("\n")):
            continue
        if isinstance(piece, Marker):
            return list(pieces)
        if piece.strip() or not piece.endswith("\n"):
            indents[position] = len(piece) - len(piece.lstrip())
    common = min(indents.values(), default=0)
    return [
        piece[common:] if position in indents and isinstance(piece, str) else piece
        for position, piece in enumerate(pieces)
    ]


def _assemble(pieces: Sequence[Piece]) -> Expression:
    if all(isinstance(piece, str) for piece in pieces):
        return Literal("".join(map(str, pieces)))
    if len(pieces) == 1 and isinstance(pieces[0], Marker):
        return Interpolation(pieces[0].expression)
    return _section(iter(pieces))[0]


def _section(pieces: Iterator[Piece]) -> tuple[Template, str]:
    """The template up to the directive that closes it, and that directive's keyword."""
    parts: list[Expression] = []
    for piece in pieces:
        if isinstance(piece, str):
            parts.append(Literal(piece))
        elif piece.keyword == "if":
            then, closer = _section(pieces)
            otherwise = _section(pieces)[0] if closer == "else" else Literal("")
            parts.append(Conditional(piece.expression, then, otherwise))
        elif piece.keyword == "for":
            parts.append(
                FunctionCall("join", [Literal(""), For(piece.names, piece.expression, _section(pieces)[0])])
            )
        elif piece.keyword:
            return Template(parts), piece.keyword
        else:
            parts.append(piece.expression)
    return Template(parts), ""
