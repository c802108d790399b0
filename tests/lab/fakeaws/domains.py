"""Route 53 Domains: the names that an account has registered, and their name servers."""

from .paging import page
from .wire import AwsError


def ListDomains(call, p):
    summaries = [{"DomainName": name, "AutoRenew": True} for name in call.own("domains")]
    found, more = page(summaries, p.get("Marker"), p.get("MaxItems", 20), 100)
    return {"Domains": found, "NextPageMarker": more}


def GetDomainDetail(call, p):
    if p["DomainName"] not in call.own("domains"):
        raise AwsError("InvalidInput", f"Domain {p['DomainName']} not found in account {call.account_id}.")
    return {"DomainName": p["DomainName"], **call.own("domains")[p["DomainName"]]}
