"""Read what Terraform prints with `-json`."""

import json
import re
from collections import Counter

from .hands import Json

Log = list[Json]


def events(output: str) -> Log:
    return [json.loads(line) for line in output.splitlines() if line.startswith("{")]


def errors(log: Log) -> list[tuple[str, str]]:
    """Each error of a `-json` run: the address or file that it names, if any, and its text."""
    found = []
    for event in log:
        if event["type"] == "diagnostic" and event["@level"] == "error":
            said = event["diagnostic"]
            text = " ".join(f"{said['summary']} {said['detail']}".split())
            named = re.search(r"(?:expanding the plan for|applying changes to) (module\.[^\s,]+)", text)
            where = named[1] if named else said.get("address") or said.get("range", {}).get("filename", "")
            found.append((where, text))
    return found


def failed(log: Log) -> dict[str, str]:
    """Where the apply stopped. The error of a destroy names no address, but its step never completes."""
    unfinished = Counter()
    for event in log:
        if event["type"] in ("apply_start", "apply_complete"):
            step = event["hook"]["resource"]["addr"], event["hook"]["action"]
            unfinished[step] += 1 if event["type"] == "apply_start" else -1
    found = {address: f"{action} failed" for (address, action), left in unfinished.items() if left > 0}
    return found | {where: text for where, text in errors(log) if where.startswith("module.")}


def manages(event: Json) -> bool:
    """Whether a step is more than the reading of a data source, which a plan does too."""
    return bool(event["hook"]["action"] != "read")


def announced(log: Log) -> dict[str, str]:
    """The changes of a `-json` run."""
    changes = (event["change"] for event in log if event["type"] == "planned_change")
    idle = ("noop", "read", "move", "import", "remove")
    return {each["resource"]["addr"]: each["action"] for each in changes if each["action"] not in idle} | {
        event["hook"]["resource"]["addr"]: event["hook"]["action"]
        for event in log
        if event["type"] == "apply_start" and manages(event)
    }


def steps(log: Log) -> list[str]:
    """An apply's steps and errors, as lines for people."""
    kinds = ("apply_start", "apply_complete", "apply_errored")
    lines = [f"{e['@timestamp'][11:23]} {e['@message']}" for e in log if e["type"] in kinds]
    return lines + [f"Error: {where}: {text}" for where, text in errors(log)]
