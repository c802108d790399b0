"""A deletion that `why` must find behind 500 later events."""

from tests.why.estate import Estate, record

LATER_EVENTS = 500
EARLIER_EVENTS = 500


def incident(busy_zone):
    """The other changes are in the record's own zone, which narrowing cannot skip, or in another."""
    estate = Estate()
    zone = estate.main if busy_zone == "the same" else estate.zone("busy.example.com")
    for ago, events in ((5000, EARLIER_EVENTS), (30, LATER_EVENTS)):
        for number in range(events):
            estate.change(("UPSERT", record(f"h{number}.busy.example.com")), zone=zone, ago=ago)
    return estate, estate.lose(record("www.example.com"), ago=120)
