"""Three properties of prediction, over the lab's cases: `python -m tests.predict.properties [CASE ...]`."""

import json
import sys
from pathlib import Path
from unittest import mock

from auditor.predict.changes.next_apply import next_apply
from tests import in_process
from tests.driver import CASES
from tests.lab import score
from tests.predict.builders import change

PREDICTED = ("delete", "fail", "churn")
RANKS = ["hint", "conditional", "certain"]
UNRELATED = [
    change("cloudflare_record.blog", "create", None, {"name": "blog", "type": "A"}),
    change(
        "aws_route53_record.later",
        "create",
        None,
        {"type": "SRV"},
        after_unknown={"name": True, "zone_id": True},
    ),
    change("aws_cloudfront_cache_policy.unused", "delete", {"id": "unused", "name": "unused"}),
    *(change(f"aws_iam_role.r{number}", "create", None, {"name": f"r{number}"}) for number in range(12)),
]


def findings(case, tier, command=in_process.run):
    """The confidence of each predicted harm, by its outcome and subject."""
    found = {}
    for finding in score.run(command, ["scan"], case, "recorded", tier)["findings"]:
        outcome, rank = finding["outcome"], RANKS.index(finding["confidence"])
        if outcome in PREDICTED and rank:
            about = finding["object" if outcome == "delete" else "address"] or ""
            key = (outcome, score.subject(outcome, about))
            found[key] = max(rank, found.get(key, 0))
    return found


def with_unrelated_changes(args, env, cwd):
    position = args.index("--plan") + 1
    plan = json.loads(Path(args[position]).read_text())
    plan["resource_changes"] = [*plan.get("resource_changes", []), *UNRELATED]
    Path(cwd, "wider.json").write_text(json.dumps(plan))
    return in_process.run([*args[:position], "wider.json", *args[position + 1 :]], env, cwd)


def supposing_every_change(dependencies, inventory):
    scenario = next_apply(dependencies, inventory)
    for each in scenario.changes:
        each.assumptions += ("it is as supposed",)
    return scenario


def violations(case):
    truth = json.loads((case / "recorded/truth.json").read_text())
    true = {(outcome, score.subject(outcome, item)) for outcome in PREDICTED for item in truth[outcome]}
    found = {tier: findings(case, tier) for tier in score.TIERS}
    for less, more in (("state", "config"), ("config", "plan"), ("alone", "plan")):
        for harm in sorted(true & found[less].keys() - found[more].keys()):
            yield f"{more} lacks the true {harm} that {less} has"
    wider = findings(case, "alone", with_unrelated_changes)
    for harm, rank in found["alone"].items():
        if wider.get(harm, 0) < rank:
            yield f"an unrelated change hides or weakens {harm}"
    with mock.patch("auditor.run.prepare.next_apply", supposing_every_change):
        report = score.run(in_process.run, ["scan"], case, "recorded", "alone")
    for finding in report["findings"]:
        if finding["caused_by_plan"] and finding["confidence"] == "certain":
            yield f"{finding['check']} is certain of what was supposed"


def harmful_cases():
    """The cases with a plan that does some harm."""
    for plan in sorted(CASES.glob("*/recorded/plan.json")):
        if set(json.loads((plan.parents[1] / "case.json").read_text())["shows"]) & set(PREDICTED):
            yield plan.parents[1]


def main():
    count = 0
    for case in [CASES / name for name in sys.argv[1:]] or harmful_cases():
        try:
            lines = list(violations(case))
        except score.Broken as problem:
            lines = [str(problem)]
        count += len(lines)
        for line in lines:
            print(f"{case.name}: {line}", flush=True)
    return count > 0


if __name__ == "__main__":
    raise SystemExit(main())
