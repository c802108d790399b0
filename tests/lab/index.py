"""python -m tests.lab.index: write the index of cases from their own `case.json`."""

from pathlib import Path

from tests.lab.judge import Case

INDEX = Path(__file__).with_name("INDEX.md")
HEAD = """# The lab's cases

Written by `python -m tests.lab.index`. [docs/lab.md](../../docs/lab.md) explains the columns.

| Case | Shows | Evidence | Rig | About |
| --- | --- | --- | --- | --- |
"""


def text():
    rows = []
    for case in map(Case, sorted(INDEX.with_name("cases").iterdir())):
        name, spec = case.folder.name, case.spec
        about = spec["about"].replace("|", r"\|").replace("*", r"\*")
        cells = (
            f"[{name}](cases/{name})",
            ", ".join(spec["shows"]) or "no harm",
            spec["evidence"],
            spec["rig"],
            about,
        )
        rows.append(f"| {' | '.join(cells)} |\n")
    return HEAD + "".join(rows)


if __name__ == "__main__":
    INDEX.write_text(text())
