"""Measure every figure of docs/performance.md through the command line."""

import argparse
import json
import os
import tempfile
from pathlib import Path

from tests.benchmark import configuration, estates
from tests.driver import TFAUDIT, environment, serve, tfaudit
from tests.lab import fleet

USUAL = 20
LATENCY = 0.03
STATE, PLAN, SNAPSHOT = "terraform.tfstate", "plan.json", "snapshot.json"


def measure(label, folder, args, *, runs, world=None, expected=0, **limits):
    """Print the figures of the median run. Each has a stand-in of its own, with its rate limits unspent."""
    results = []
    for _ in range(runs):
        with serve(world or {}, **limits) as aws:
            figures = fleet.measure([*TFAUDIT, *args], folder, environment(aws), aws, expected)
        if figures.pop("exit") != expected:
            raise SystemExit(f"{label}: the audit did not end as it should, so its time means nothing.")
        route53 = sum(count for call, count in aws.calls.items() if call.startswith("route53:"))
        results.append(figures | {"route53": route53, "load": round(os.getloadavg()[0], 1)})
    median = sorted(results, key=lambda figures: figures["seconds"])[runs // 2]
    print(f"{label}: {json.dumps(median)}", flush=True)


def live(label, folder, state, world, runs, latency=LATENCY):
    (folder / STATE).write_text(json.dumps(state, indent=2))
    measure(label, folder, ["scan", STATE], runs=runs, world=world, latency=latency, rate_limits=True)


def snapshot_of_one_site(folder, *args):
    with serve(estates.recorded_site()[1]) as aws:
        tfaudit("scan", *args, "--save-snapshot", SNAPSHOT, aws=aws, cwd=folder)
    return (folder / SNAPSHOT).read_text()


def start_up(folder):
    live("1 site, no latency", folder, *fleet.estate(1), runs=5, latency=0)
    measure("--help", folder, ["--help"], runs=9)


def usual(folder):
    live(f"{USUAL} sites", folder, *fleet.estate(USUAL), runs=3)


def tenfold(folder):
    live(f"{10 * USUAL} sites", folder, *fleet.estate(10 * USUAL), runs=1)


def large_zone(folder):
    live("5 records in a zone of 50,000", folder, *estates.few_records_in_a_large_zone(5, 50_000), runs=3)


def snapshot(folder):
    (folder / STATE).write_text(json.dumps(estates.recorded_site()[0]))
    one = snapshot_of_one_site(folder, STATE)
    for sites, runs in ((10 * USUAL, 3), (100 * USUAL, 1)):
        (folder / STATE).write_text(json.dumps(fleet.estate(sites)[0], indent=2))
        (folder / SNAPSHOT).write_text(estates.snapshot_of_many(one, sites))
        measure(f"{sites} sites, snapshot", folder, ["scan", STATE, "--snapshot", SNAPSHOT], runs=runs)


def plan(folder):
    (folder / PLAN).write_text(json.dumps(estates.renewal_plan()))
    one = snapshot_of_one_site(folder, "--plan", PLAN)
    for sites, runs in ((10 * USUAL, 3), (100 * USUAL, 1)):
        estates.write_plan_of_many(folder / PLAN, sites)
        (folder / SNAPSHOT).write_text(estates.snapshot_of_many(one, sites))
        args = ["scan", "--plan", PLAN, "--snapshot", SNAPSHOT, "--output", "report.json"]
        measure(f"{sites} certificates replaced, snapshot", folder, args, runs=runs, expected=2)
        report = json.loads((folder / "report.json").read_text())
        deletions = [finding for finding in report["findings"] if finding["outcome"] == "delete"]
        if not report["complete"] or len(deletions) != sites:
            raise SystemExit("The simulator did not find each site's lost validation record.")


def large_configuration(folder):
    configuration.write_estate(folder)
    live(f"{configuration.LINES:,} lines of configuration", folder, *fleet.estate(0), runs=3, latency=0)
    configuration.print_stages(folder)


WORK = {
    work.__name__: work
    for work in (start_up, usual, tenfold, large_zone, snapshot, plan, large_configuration)
}


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmark", description=__doc__)
    parser.add_argument("--only", action="append", choices=WORK, help="repeatable; all by default")
    for name in parser.parse_args().only or WORK:
        with tempfile.TemporaryDirectory() as folder:
            WORK[name](Path(folder))


if __name__ == "__main__":
    main()
