"""Run tfaudit on recorded cases and hold it to what Terraform really did."""

from __future__ import annotations

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests import in_process
from tests.lab import rig, worlds
from tests.lab.fakeaws import FakeAws

EVIDENCE = ["state", "config", "plan"]
"""Each adds to the one before it."""
TIERS = [*EVIDENCE, "alone"]
"""`alone` is `--plan` with no state and no configuration, as a pull request gives it."""
WITH_PLAN = ("plan", "alone")


class Broken(Exception):
    """The run broke the contract, so that its findings cannot be judged."""


def installed(command_line):
    """A command like `in_process.run`, that starts a program."""

    def start(args, env, cwd):
        try:
            done = subprocess.run(
                [*shlex.split(command_line), *args],
                cwd=cwd,
                env=env,
                capture_output=True,
                text=True,
                timeout=120,
            )
        except subprocess.TimeoutExpired:
            raise Broken("no answer in two minutes") from None
        return done.returncode, done.stdout, done.stderr

    return start


def run(command, args, case, stage, tier):
    """Run the command on a copy of the case's evidence, with its world served read-only."""
    spec, source = json.loads((case / "case.json").read_text()), case / stage
    with (
        tempfile.TemporaryDirectory() as scratch,
        FakeAws(worlds.in_few_regions(worlds.load(source / "world.json")), read_only=True) as aws,
    ):
        if tier != "alone":
            for state in sorted(source.glob("*.tfstate"), reverse=True):
                args = [*args, Path(shutil.copy(state, scratch)).name]
        if tier in ("config", "plan"):
            args += ["--tf-dir", initialised(case, spec["rig"], Path(scratch, "config"))]
        if tier in WITH_PLAN:
            args += ["--plan", source / "plan.json"]
        for account in spec.get("accounts", []):
            args += ["--assume-role", f"arn:aws:iam::{account}:role/audit"]
        env = {"PATH": os.environ["PATH"], "HOME": scratch, **aws.env()}
        code, out, err = command([*map(str, args), "--format", "json"], env, scratch)
    if aws.writes:
        raise Broken(f"tried to write: {aws.writes}")
    if "lab-secret-" in out + err:
        raise Broken("printed a secret")
    try:
        report = json.loads(out)
    except ValueError:
        report = {}
    if code not in (0, 2) or not report.get("complete"):
        why = report.get("errors") or err.strip()[-300:]
        raise Broken(f"exit {code}, with no complete report: {why} {' '.join(aws.unknown)}")
    return {**report, "exit": code}


def initialised(case, name, folder):
    """Copy the configuration, with the trace of the provider's version that `terraform init` leaves."""
    shutil.copytree(case / "config", folder)
    if (lock := case / "recorded/terraform.lock.hcl").exists():
        shutil.copy(lock, folder / ".terraform.lock.hcl")
    else:
        plugins = folder / ".terraform/plugins/linux_amd64"
        plugins.mkdir(parents=True)
        (plugins / f"terraform-provider-aws_v{rig.RIGS[name][1]}_x4").touch()
    return folder


def subject(outcome, text):
    """Which instance of a resource fails or churns can be a matter of timing, so keys are dropped."""
    return re.sub(r"\[.*?\]|\.\d+$", "", text) if outcome in ("fail", "churn") else text


def _shows_in_a_plan(kind, case, spec):
    """A plan tells neither what was wrong before it, nor what another state claims."""
    if kind == "drift" or (kind == "outage" and spec["evidence"] == "state"):
        return False
    return kind == "fail" or not (case / "neighbour").exists()


def judge_scan(command, case, tier):
    """Return whether something was there to find, what was missed, and the false alarms."""
    spec = json.loads((case / "case.json").read_text())
    truth = {**json.loads((case / "recorded/truth.json").read_text()), "outage": spec.get("outage", [])}
    true = {
        kind: {subject(kind, item) for item in truth[kind]}
        for kind in ("delete", "fail", "churn", "drift", "outage")
    }
    if not (case / "tamper.py").exists():  # Terraform counts null against empty as drift, and we do not
        true["drift"] = set(truth["churn"])
    fair = {
        kind: true[kind] | {subject(kind, item) for item in spec.get("also", {}).get(kind, [])}
        for kind in true
    }
    if not all(true[kind] for kind in spec["shows"]):
        raise ValueError(f"{case.name} is recorded without what it is meant to show")
    wanted = spec["shows"] if TIERS.index(tier) >= TIERS.index(spec["evidence"]) else []
    if tier == "alone":
        wanted = [kind for kind in wanted if _shows_in_a_plan(kind, case, spec)]
    try:
        report = run(command, ["scan"], case, "recorded", tier)
    except Broken as problem:
        return bool(wanted), [], [str(problem)]
    findings = report["findings"]

    def about(finding):
        return subject(
            finding["outcome"], finding["object" if finding["outcome"] == "delete" else "address"] or ""
        )

    missed = []
    for kind in wanted:
        knowable = kind == "drift" or (tier in WITH_PLAN and not spec.get("race"))
        if tier == "alone" and kind == "churn":  # whether it returns can rest on an expression
            knowable = False
        sure_enough = ["certain"] if knowable else ["certain", "conditional"]
        said = {about(f) for f in findings if f["outcome"] == kind and f["confidence"] in sure_enough}
        if not (fair[kind] & said if kind in ("fail", "churn") else true[kind] <= said):
            missed.append(f"{kind} of {', '.join(sorted(true[kind] - said))}")
    alarming = {"delete", "fail"} if tier in WITH_PLAN else {"drift"}
    if alarming & set(wanted) and not missed and report["exit"] != 2:
        missed.append("exit code 2")
    alarms = (
        ["exit 2 on a harmless plan"] if tier in WITH_PLAN and not spec["shows"] and report["exit"] else []
    )
    for finding in findings:
        kind, sure = finding["outcome"], finding["confidence"] == "certain"
        if spec.get("quiet"):  # the origins are made-up hosts, so an outage of a distribution may be true
            excused = kind == "outage" and "_distribution." in (finding["address"] or "")
            false = finding["confidence"] != "hint" and not excused
        else:
            unobserved = kind == "outage" or (kind == "churn" and truth["fail"])
            false = sure and not unobserved and about(finding) not in fair[kind]
        if false:
            alarms.append(f"{finding['confidence']} {kind} of {about(finding)} ({finding['check']})")
    return bool(wanted), missed, alarms


def deletions(case):
    """Yield each record that a case ends without: stage, name, CloudTrail event, old value, zone if any."""
    stage = "aftermath" if (case / "aftermath").exists() else "recorded"
    world = worlds.load(case / stage / "world.json")
    lost, gone = json.loads((case / "recorded/truth.json").read_text())["delete"], {}
    for event in (e for account in world.values() for e in account.get("events", [])):
        for change in event["requestParameters"].get("changeBatch", {}).get("changes", []):
            if change["action"] == "DELETE" and "errorCode" not in event:
                record = change["resourceRecordSet"]
                gone[worlds.record_name(record["name"], record["type"], record.get("setIdentifier"))] = (
                    event,
                    record,
                )
    for name, (event, record) in gone.items():
        if name not in worlds.objects(world) and (name in lost or "Boto3" in event["userAgent"]):
            zone_id = event["requestParameters"]["hostedZoneId"]
            yield (
                stage,
                name,
                event,
                record,
                zone_id if any(zone_id in a.get("zones", {}) for a in world.values()) else None,
            )


def essence(record):
    """What makes two record sets the same, whether in the API's spelling or in CloudTrail's."""
    plain = json.loads(json.dumps(record).lower())
    return (
        worlds.record_name(plain["name"], plain["type"], plain.get("setidentifier")),
        plain.get("ttl"),
        plain.get("weight"),
        sorted(item["value"] for item in plain.get("resourcerecords", [])),
    )


def judge_why(command, case, _):
    missed, asked = [], list(deletions(case))
    for stage, name, event, old, zone_id in asked:
        try:
            report = run(command, ["why", name.split()[0]], case, stage, "state")
        except Broken as problem:
            return True, [], [str(problem)]
        told = next((record for record in report["records"] if record["object"] == name), {})
        deleted, restore = told.get("deleted") or {}, told.get("restore") or {}
        batch = [
            (
                restore["HostedZoneId"].rpartition("/")[2],
                change["Action"],
                essence(change["ResourceRecordSet"]),
            )
            for change in restore.get("ChangeBatch", {}).get("Changes", [])
        ]
        holds = {
            "that it is gone": told.get("live") is False and report["exit"] == 2,
            "who deleted it": deleted.get("by") == event["userIdentity"]["arn"],
            "when": deleted.get("time", "")[:10] == event["eventTime"][:10],
            "whether Terraform did": deleted.get("terraform") is ("Boto3" not in event["userAgent"]),
            "how to restore it": not zone_id or batch == [(zone_id, "CREATE", essence(old))],
        }
        missed += [f"{name}: {what}" for what, held in holds.items() if not held]
    return bool(asked), missed, []


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", type=lambda text: Path(text).resolve())
    parser.add_argument("--command", type=installed, default=in_process.run, help="this checkout by default")
    parser.add_argument("--tier", action="append", choices=[*TIERS, "why"], help="all of them by default")
    parser.add_argument("--at-least", type=float, default=1, help="the share that must be found")
    args = parser.parse_args()
    cases = args.cases or sorted(Path(__file__).resolve().with_name("cases").iterdir())
    runs = [
        (case, tier)
        for tier in args.tier or [*TIERS, "why"]
        for case in cases
        if tier not in WITH_PLAN or json.loads((case / "case.json").read_text())["rig"] != "aws1"
    ]
    with ThreadPoolExecutor(1 if args.command is in_process.run else 2) as pool:
        verdicts = pool.map(lambda r: (judge_why if r[1] == "why" else judge_scan)(args.command, *r), runs)
        due, found, alarmed = Counter(), Counter(), Counter()
        for (case, tier), (expected, missed, alarms) in zip(runs, verdicts, strict=True):
            due[tier] += expected
            found[tier] += expected and not missed and not alarms
            alarmed[tier] += bool(alarms)
            for line in [f"missed {text}" for text in missed] + [f"wrong: {text}" for text in alarms]:
                print(f"{case.name} [{tier}] {line}", flush=True)
    print("; ".join(f"{tier}: {found[tier]}/{due[tier]} found, {alarmed[tier]} wrong" for tier in due))
    return found.total() < args.at_least * due.total() or alarmed.total() > 0


if __name__ == "__main__":
    raise SystemExit(main())
