"""Audit each trial by itself at each tier, and hold tfaudit to what happened. Needs no Terraform."""

import json
import os
import re
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from tests import in_process
from tests.lab import worlds
from tests.lab.fakeaws import FakeAws

from .batch import STAGES, Trial
from .hands import Json

TIERS = {
    "plan": ("State, configuration and plan", "terraform.tfstate --tf-dir config --plan plan.json"),
    "alone": ("The plan alone", "--plan plan.json"),
    "config": ("State and configuration", "terraform.tfstate --tf-dir config"),
}
HARM = ("delete", "fail", "churn")
OUTCOMES = (*HARM, "outage", "drift")
# What lasts only while the apply runs, or is a matter of degree, leaves nothing that a resolver could see.
UNSEEN_OUTAGES = ("record-gap", "last-member", "zone-replaced", "unowned-sibling")


def audit(trial: Trial, tier: str, command=in_process.run) -> Json:
    """The report. A run that gives none has no findings, and one error."""
    world = worlds.in_few_regions(worlds.revive(json.dumps(trial.world)))
    with tempfile.TemporaryDirectory() as scratch, FakeAws(world, read_only=True) as aws:
        write(trial.files(), Path(scratch))
        env = {"PATH": os.environ["PATH"], "HOME": scratch, **aws.env()}
        code, out, err = command(["scan", *TIERS[tier][1].split(), "--format", "json"], env, scratch)
    if not out.startswith("{"):
        return {"findings": [], "errors": [{"message": err[-600:]}], "exit": code}
    return json.loads(out) | {"exit": code}


def write(files: dict[str, str], folder: Path) -> None:
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)


def _subject(outcome: str, text: str) -> str:
    """Which instance of a resource fails or churns can be a matter of timing, so keys are dropped."""
    if outcome in ("fail", "churn"):
        return re.sub(r"\[.*?\]| \(deposed\)", "", text)
    if outcome == "outage":
        return " ".join(text.split()[:2])  # a resolver knows nothing of set identifiers
    return text


def _named(outcome: str, finding: Json) -> set[str]:
    """What a finding says that the outcome befalls."""
    if outcome == "outage":
        names = finding.get("dependants") or [finding["object"]]
    elif finding["check"] in ("owners-disagree", "failing-apply"):  # either of two owners may be the one
        names = [finding["address"], *(each["address"] for each in finding["owners"])]
    else:
        names = [finding["object" if outcome == "delete" else "address"]]
    return {_subject(outcome, name or "") for name in names}


def _came_true(outcome: str, finding: Json, happened: Json) -> bool | None:
    """None if the recording cannot tell."""
    named = _named(outcome, finding)
    if outcome != "outage":
        return bool(named & {_subject(outcome, text) for text in happened[outcome]})
    seen = named & happened["whole"].keys()
    if finding["check"] in UNSEEN_OUTAGES or not seen:
        return None
    return not all(happened["whole"][subject] for subject in seen)


def _is_found(outcome: str, true: set[str], findings: list[Json]) -> bool:
    """Every loss and drift must be named; of what fails, churns or goes down, one."""
    if outcome == "outage":  # it may be told as the consequence of a loss
        about = [f for f in findings if f["outcome"] in ("outage", "delete")]
        if all(":acm:" in each for each in true) and any(" renew" in f["summary"] for f in about):
            return True  # a loss names the certificate by its domain
        return any(true & {*_named(outcome, f), _subject(outcome, f["object"] or "")} for f in about)
    said = {name for f in findings if f["outcome"] == outcome for name in _named(outcome, f)}
    return bool(true & said) if outcome in ("fail", "churn") else true <= said


@dataclass
class Score:
    counts: dict[tuple[str, str, str], Counter] = field(default_factory=lambda: defaultdict(Counter))
    """By stage, tier and outcome."""
    disagreements: list[str] = field(default_factory=list)

    def __iadd__(self, other: "Score") -> "Score":
        for key, count in other.counts.items():
            self.counts[key] += count
        self.disagreements += other.disagreements
        return self

    def _total(self, tier: str, outcomes: tuple[str, ...], stage: str = "change") -> Counter:
        return sum((self.counts[stage, tier, outcome] for outcome in outcomes), Counter())

    def goals(self) -> str:
        """Deletions, failures and churn in the first apply of each scenario."""
        rows = [["Evidence", "Harm found", "Certain findings that are true", "Harmless applies stopped"]]
        for tier in self._tiers():
            harm, runs = self._total(tier, HARM), self._total(tier, ("run",))
            shares = _share(harm, "found", "true"), _share(harm, "right", "certain")
            rows.append(
                [TIERS[tier][0], *shares, _share(runs, "stopped", "harmless") if tier != "config" else "-"]
            )
        scenarios = max((self._total(tier, ("run",))["all"] for tier in self._tiers()), default=0)
        return f"{scenarios} scenarios\n\n{_table(rows)}"

    def details(self) -> str:
        shares = [("found", "true"), ("sure", "true"), ("right", "certain"), ("came", "race")]
        rows = [
            ["Apply", "Tier", "Outcome", "Found", "Found surely", "Certain and true", "Races that came true"]
        ]
        for stage in STAGES:
            for tier in self._tiers():
                for outcome in OUTCOMES:
                    if count := self.counts[stage, tier, outcome]:
                        rows.append([stage, tier, outcome, *(_share(count, *pair) for pair in shares)])
        return _table(rows)

    def _tiers(self) -> list[str]:
        return [tier for tier in TIERS if any(key[1] == tier and n for key, n in self.counts.items())]


def _share(count: Counter, part: str, whole: str) -> str:
    return f"{count[part]} of {count[whole]} ({count[part] / count[whole]:.1%})" if count[whole] else "-"


def _table(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)


def judge(trial: Trial, tier: str, command=in_process.run) -> Score:
    report, score, happened = audit(trial, tier, command), Score(), trial.happened
    lines = [f"incomplete: {error['message']}" for error in report["errors"]]
    findings = [finding for finding in report["findings"] if finding["confidence"] != "hint"]
    for outcome in OUTCOMES:
        # Churn cannot be seen behind a failure, nor drift in a plan, which stands on a refreshed state.
        if happened[outcome] is None or (outcome, tier) == ("drift", "alone"):
            continue
        count = score.counts[trial.stage, tier, outcome]
        if true := {_subject(outcome, text) for text in happened[outcome]}:
            found = _is_found(outcome, true, findings)
            sure = _is_found(
                outcome, true, [f for f in findings if f["confidence"] == "certain" or f["race"]]
            )
            count.update(true=1, found=found, sure=sure)
            if not found:
                lines.append(f"missed {outcome}: {', '.join(sorted(true))}")
        for finding in findings:
            if finding["outcome"] != outcome or (came := _came_true(outcome, finding, happened)) is None:
                continue
            if finding["race"]:
                count.update(race=1, came=came)
            elif finding["confidence"] == "certain":
                count.update(certain=1, right=came)
                if not came:
                    lines.append(
                        f"false {outcome}: {', '.join(sorted(_named(outcome, finding)))} ({finding['check']})"
                    )
    harmless = not any(happened[outcome] for outcome in OUTCOMES)
    score.counts[trial.stage, tier, "run"].update(
        all=1, harmless=harmless, stopped=harmless and report["exit"] == 2
    )
    score.disagreements = [f"{trial.name} [{tier}] {line}" for line in lines]
    return score
