"""Puts any text into GitHub's Markdown so that it cannot become a link, a mention, a tag or a layout."""

import re

from auditor.report.terminal import neutralise, neutralise_lines

# A phrase that is in backticks already, or else a word; either without the punctuation around it.
_TOKEN = re.compile(r"(?<!\S)(\(?)(?:`([^`]+)`|(\S+?))([.,:;)]*)(?!\S)")
_PLAIN_WORD = re.compile(r"""(?:[^\W_]|['"(),;/%?→-])+""")
_LIST_OR_RULE = re.compile(r"^-|^\d+[.)](?!\S)")


def prose(text: str) -> str:
    """Names, and any other words that Markdown could act on, are set as code.

    A backslash would not do, since GitHub finds mentions and links after it has removed those.
    """
    marked = _TOKEN.sub(_token, neutralise(text).strip())
    return _LIST_OR_RULE.sub(lambda start: f"{start[0][:-1]}\\{start[0][-1]}", marked)


def _token(match: re.Match[str]) -> str:
    before, phrase, word, after = match.groups()
    return before + (word if word and _PLAIN_WORD.fullmatch(word) else code(phrase or word)) + after


def code(text: str) -> str:
    text = neutralise(text)
    fence = _fence(text, 1)
    pad = " " if "`" in text else ""
    return f"{fence}{pad}{text}{pad}{fence}" if text else ""


def code_block(text: str) -> str:
    fence = _fence(text, 3)
    body = neutralise_lines(text.strip("\n"))
    return f"{fence}\n{body}\n{fence}"


def table_row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])
