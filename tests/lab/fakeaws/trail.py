"""CloudTrail: the event history of the writes the stand-in has taken, spelled as each service logs them."""

import copy
import json
import time
import uuid
from datetime import UTC, datetime

from .wire import AwsError

HIDDEN = "HIDDEN_DUE_TO_SECURITY_REASONS"
READS = ("Get", "List", "Describe", "Head")
LARGEST_REQUEST = 100 * 1024
_SERVICES = ("route53", "acm", "cloudfront", "s3")
_DATA_EVENTS = ("PutObject", "DeleteObject", "DeleteObjects")  # event history has none of these
_NEVER_LOGGED = ("PrivateKey", "Passphrase", "FunctionCode")
_XML_LISTS = {"Rules": "Rule", "Tags": "Tag"}


def _recased(value):
    """CloudTrail lowers the first letter of each key, so TTL is logged as tTL."""
    if isinstance(value, dict):
        return {key[0].lower() + key[1:]: _recased(item) for key, item in value.items()}
    return [_recased(item) for item in value] if isinstance(value, list) else value


def _as_xml(value):
    """S3 logs the XML that it was sent: its elements' names, and a list of one as that one."""
    if isinstance(value, dict):
        return {_XML_LISTS.get(key, key): _as_xml(item) for key, item in value.items()}
    if isinstance(value, list):
        return _as_xml(value[0]) if len(value) == 1 else [_as_xml(item) for item in value]
    return value


def _spelled(service, params):
    params = {key: HIDDEN if key in _NEVER_LOGGED else value for key, value in params.items()}
    params = json.loads(json.dumps(params, default=str))
    if service == "s3" and "Bucket" in params:
        return {"bucketName": params.pop("Bucket"), **_as_xml(params)}
    for holder in (params, params.get("DistributionConfigWithTags", {}), params.get("Distribution", {})):
        if "DistributionConfig" in holder:
            holder["DistributionConfig"]["Comment"] = HIDDEN
    return _recased(params)


def _region(call, service):
    if service in ("s3", "acm"):
        return call.region
    return "us-gov-west-1" if call.region.startswith("us-gov-") else "us-east-1"


def logged(call, service, name, params, handler):
    """Return what `handler()` does. A write is logged, refused or not, unless the handler logs it."""
    if service not in _SERVICES or name.startswith(READS) or name in _DATA_EVENTS:
        return handler()
    sent, earlier = copy.deepcopy(params), len(call.account.get("events", ()))
    try:
        result = handler()
    except AwsError as error:
        if len(call.account.get("events", ())) == earlier:
            log(call, service, name, sent, error)
        raise
    if len(call.account.get("events", ())) == earlier:
        log(call, service, name, sent, result=result)
    return result


def log(call, service, name, params, error=None, result=None):
    request = _spelled(service, params)
    if (size := len(json.dumps(request))) > LARGEST_REQUEST:
        request = {"omitted": True, "originalSize": size, "reason": "requestParameters too large"}
    event = {
        "eventVersion": "1.10",
        "eventID": str(uuid.uuid4()),
        "eventName": name,
        "readOnly": False,
        "eventTime": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "eventSource": f"{service}.amazonaws.com",
        "awsRegion": _region(call, service),
        "sourceIPAddress": "192.0.2.10",
        "userIdentity": {
            "type": "IAMUser",
            "accountId": call.account_id,
            "userName": "deploy",
            "arn": f"arn:aws:iam::{call.account_id}:user/deploy",
        },
        "userAgent": call.user_agent,
        "requestParameters": request,
        "responseElements": _spelled(service, result) if result else None,
        "eventType": "AwsApiCall",
        "recipientAccountId": call.account_id,
    }
    if error:
        event.update(errorCode=error.code, errorMessage=error.message)
    call.account.setdefault("events", []).append(event)


def _summary(event):
    params = event["requestParameters"] or {}
    zone = (
        [{"ResourceType": "AWS::Route53::HostedZone", "ResourceName": params["hostedZoneId"]}]
        if "hostedZoneId" in params
        else []
    )
    return {
        "EventId": event["eventID"],
        "EventName": event["eventName"],
        "ReadOnly": str(event["eventName"].startswith(READS)).lower(),
        "EventTime": datetime.fromisoformat(event["eventTime"]).timestamp(),
        "Resources": zone,
        "EventSource": event["eventSource"],
        "Username": event["userIdentity"].get("userName"),
        "CloudTrailEvent": event,
    }


def _matches(summary, attribute):
    key, value = attribute["AttributeKey"], attribute["AttributeValue"]
    return any(r.get(key) == value for r in summary["Resources"]) or summary.get(key) == value


def LookupEvents(call, p):
    """Newest first, 50 a page, one attribute. Unlike AWS it never forgets an event."""
    events = [_summary(e) for e in reversed(call.account.get("events", [])) if e["awsRegion"] == call.region]
    events = [
        e
        for e in events
        if p.get("StartTime", 0) <= e["EventTime"] <= p.get("EndTime", time.time())
        and all(_matches(e, attribute) for attribute in p.get("LookupAttributes", [])[:1])
    ]
    at, size = int(p.get("NextToken", 0)), min(p.get("MaxResults", 50), 50)
    return {
        "Events": [e | {"CloudTrailEvent": json.dumps(e["CloudTrailEvent"])} for e in events[at : at + size]],
        **({"NextToken": str(at + size)} if events[at + size :] else {}),
    }
