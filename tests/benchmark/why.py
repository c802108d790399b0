"""Times `why` for a deletion behind 500 later events, with rate limits on: python -m tests.benchmark.why"""

import statistics
import time

from tests import driver
from tests.why.estate import Estate, record

LATER_EVENTS = 500
EARLIER_EVENTS = 500
RUNS = 3
LATENCY = 0.05
GOAL_SECONDS = 10


def incident(busy_zone):
    """The other changes are in the record's own zone, which narrowing cannot skip, or in another."""
    estate = Estate()
    zone = estate.main if busy_zone == "the same" else estate.zone("busy.example.com")
    for ago, events in ((5000, EARLIER_EVENTS), (30, LATER_EVENTS)):
        for number in range(events):
            estate.change(("UPSERT", record(f"h{number}.busy.example.com")), zone=zone, ago=ago)
    return estate, estate.lose(record("www.example.com"), ago=120)


def measure(estate, event):
    with driver.serve(estate.world, rate_limits=True, latency=LATENCY) as aws:
        started = time.monotonic()
        result = driver.tfaudit("why", "www.example.com", "--format", "json", aws=aws)
        seconds = time.monotonic() - started
    assert result.json["records"][0]["deleted"]["event_id"] == event["eventID"]
    return seconds, aws


def main():
    slowest = 0
    for busy_zone in ("the same", "another"):
        estate, event = incident(busy_zone)
        runs = [measure(estate, event) for _ in range(RUNS)]
        median, aws = statistics.median(seconds for seconds, _ in runs), runs[-1][1]
        slowest = max(slowest, median)
        print(
            f"{LATER_EVENTS} later events in {busy_zone} zone: {median:.1f} s (median of {RUNS}), "
            f"{aws.calls['cloudtrail:LookupEvents']} lookups, {aws.throttled.total()} calls throttled"
        )
    return slowest >= GOAL_SECONDS


if __name__ == "__main__":
    raise SystemExit(main())
