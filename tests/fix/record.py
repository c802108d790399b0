"""Apply each patch of `tfaudit fix`, run real Terraform on the result, and write down what happened.

A patch that applied.json has already is not run again.
"""

import argparse
import json
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from tests.fix.trials import HARMFUL, TRIALS
from tests.lab import record, rig, worlds
from tests.lab.fakeaws import FakeAws

APPLIED = Path(__file__).with_name("applied.json")


def outcome(trial, scratch):
    """What the patched configuration loses, where it fails, and what its next plan holds."""
    for account in trial.world.values():
        account.pop("regions", None)
    with FakeAws(trial.world) as aws, ExitStack() as stack:
        space = rig.Workspace(trial.rig, aws, scratch / "terraform")
        shutil.copy(trial.states[0], space.state)
        (trial.folder / ".terraform.lock.hcl").unlink(missing_ok=True)
        shutil.rmtree(trial.folder / ".terraform", ignore_errors=True)
        space.use(trial.folder)
        if space.modern and "alias = " not in (space.folder / "lab_override.tf").read_text():
            stack.enter_context(space.one_provider())
        plan = space.plan()
        if not plan.ok:
            return {"lost": [], "failed": [f"the plan: {plan.output[plan.output.find('Error') :][:300]}"]}
        before = worlds.objects(aws.world)
        applied = space.apply()
        states = [space.state, *trial.states[1:]]
        needed = worlds.renewing(aws.world, states) | worlds.claimed(states)
        # What the patch forgets is in no state, and must stay all the same.
        if "removed {" in "".join(path.read_text() for path in trial.folder.glob("*.tf")):
            needed |= worlds.claimed(trial.states[:1])
        lost = sorted((before.keys() - worlds.objects(aws.world).keys()) & needed)
        if not applied.ok:
            return {"lost": lost, "failed": applied.failed, "said": applied.output[-600:]}
        return {"lost": lost, "failed": [], "planned_again": record.must(space.plan()).planned}


def is_clean(entry):
    return not (entry["lost"] or entry["failed"] or "said" in entry or entry.get("planned_again"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="trials to run again whatever applied.json says")
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_args()
    applied = json.loads(APPLIED.read_text()) if APPLIED.exists() else {}

    def save():
        APPLIED.write_text(json.dumps(dict(sorted(applied.copy().items())), indent=1) + "\n")

    def run(name, trial, scratch, diff):
        started = time.monotonic()
        try:
            result = outcome(trial, scratch)
        except Exception as error:  # one broken trial should not cost the others their minutes
            result = {"lost": [], "failed": [f"the recorder: {error!r}"[:600]]}
        applied[name] = {"patch": diff, **result}
        save()
        # Not sys.stdout, which belongs to tfaudit while that runs in this process.
        print(name, f"{time.monotonic() - started:.0f} s", result, file=sys.__stdout__, flush=True)

    with tempfile.TemporaryDirectory() as top, ThreadPoolExecutor(args.jobs) as pool:
        for name in args.names or TRIALS:
            scratch = Path(tempfile.mkdtemp(dir=top))
            trial = TRIALS[name](scratch)
            diff = trial.run("fix").out
            if not diff:
                applied.pop(name, None)
            elif args.names or applied.get(name, {}).get("patch") != diff:
                trial.apply(diff)
                rig.install(trial.rig)
                pool.submit(run, name, trial, scratch, diff)
    save()
    patched = [entry for name, entry in applied.items() if name in HARMFUL]
    print(f"{len(HARMFUL)} harmful cases, {len(patched)} patched, {sum(map(is_clean, patched))} ended")


if __name__ == "__main__":
    main()
