"""Run tfaudit on recorded cases and hold it to what Terraform really did."""

from __future__ import annotations

import argparse
import json
import os
import shlex
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from tests import in_process
from tests.lab import properties, rig, worlds
from tests.lab.fakeaws import FakeAws
from tests.lab.judge import EVIDENCE, TIERS, WITH_PLAN, Case

CASES = Path(__file__).resolve().with_name("cases")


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


def run(command, args, case, stage, tier, edit=None):
    """Run the command on a copy of the case's evidence, which `edit` may change, and its world."""
    spec, source = json.loads((case / "case.json").read_text()), case / stage
    with (
        tempfile.TemporaryDirectory() as scratch,
        FakeAws(worlds.in_few_regions(worlds.load(source / "world.json")), read_only=True) as aws,
    ):
        if tier in EVIDENCE:
            for state in sorted(source.glob("*.tfstate"), reverse=True):
                args = [*args, Path(shutil.copy(state, scratch)).name]
        if tier in ("config", "plan"):
            args += ["--tf-dir", initialised(case, spec["rig"], Path(scratch, "config"))]
        if tier in WITH_PLAN:
            args += ["--plan", shutil.copy(source / "plan.json", scratch)]
        if edit:
            edit(Path(scratch))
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


def judge_scans(command, case, tiers):
    """Audit a case once at each tier. Return its problems, under such headings as "plan missed"."""

    def scan(tier, edit=None):
        return run(command, ["scan"], case.folder, "recorded", tier, edit)

    problems, reports = {}, {}
    for tier in tiers:
        try:
            reports[tier] = scan(tier)
        except Broken as problem:
            problems[f"{tier} wrong"] = [str(problem)]
        else:
            problems[f"{tier} missed"] = case.missed(tier, reports[tier])
            problems[f"{tier} wrong"] = case.wrong(tier, reports[tier])
    problems["lost to evidence"] = list(properties.lost_to_evidence(case, reports))
    problems["certain but supposed"] = list(properties.certain_but_supposed(reports))
    try:
        problems["hidden"] = list(properties.hidden_by_unrelated_change(case, reports, scan))
    except Broken as problem:
        problems["hidden"] = [str(problem)]
    return {heading: lines for heading, lines in problems.items() if lines}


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


def judge_why(command, case):
    """Ask about each record that a case ends without. Return the problems, as `judge_scans` does."""
    missed = []
    for stage, name, event, old, zone_id in deletions(case):
        try:
            report = run(command, ["why", name.split()[0]], case, stage, "state")
        except Broken as problem:
            return {"why wrong": [str(problem)]}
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
    return {"why missed": missed} if missed else {}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", type=lambda text: Path(text).resolve())
    parser.add_argument("--command", type=installed, default=in_process.run, help="this checkout by default")
    parser.add_argument("--tier", action="append", choices=[*TIERS, "why"], help="all of them by default")
    args = parser.parse_args()
    tiers = args.tier or [*TIERS, "why"]
    due, found, alarmed, failed = Counter(), Counter(), Counter(), False
    for case in map(Case, args.cases or sorted(CASES.iterdir())):
        problems = judge_scans(args.command, case, [tier for tier in case.tiers if tier in tiers])
        expected = [tier for tier in case.tiers if case.due(tier)]
        if "why" in tiers and any(deletions(case.folder)):
            problems |= judge_why(args.command, case.folder)
            expected.append("why")
        for tier in tiers:
            due[tier] += tier in expected
            found[tier] += tier in expected and not problems.keys() & {f"{tier} missed", f"{tier} wrong"}
            alarmed[tier] += f"{tier} wrong" in problems
        for heading, lines in problems.items():
            print(*(f"{case.folder.name} [{heading}] {line}" for line in lines), sep="\n", flush=True)
        failed |= bool(problems)
    print("; ".join(f"{tier}: {found[tier]}/{due[tier]} found, {alarmed[tier]} wrong" for tier in tiers))
    return failed


if __name__ == "__main__":
    raise SystemExit(main())
