"""CloudTrail: the event history of the writes the stand-in has taken."""

import json
import time
import uuid
from datetime import UTC, datetime


def _recased(value):
    """CloudTrail lowers the first letter of each key, so TTL is logged as tTL."""
    if isinstance(value, dict):
        return {key[0].lower() + key[1:]: _recased(item) for key, item in value.items()}
    return [_recased(item) for item in value] if isinstance(value, list) else value


def log(call, service, name, params, error=None):
    event = {
        "eventVersion": "1.10",
        "eventID": str(uuid.uuid4()),
        "eventName": name,
        "readOnly": False,
        "eventTime": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "eventSource": f"{service}.amazonaws.com",
        "awsRegion": call.region if service == "s3" else "us-east-1",
        "sourceIPAddress": "192.0.2.10",
        "userIdentity": {
            "type": "IAMUser",
            "accountId": call.account_id,
            "userName": "deploy",
            "arn": f"arn:aws:iam::{call.account_id}:user/deploy",
        },
        "userAgent": call.user_agent,
        "requestParameters": _recased(params),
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
        "ReadOnly": "false",
        "EventTime": datetime.fromisoformat(event["eventTime"]).timestamp(),
        "Resources": zone,
        "EventSource": event["eventSource"],
        "Username": event["userIdentity"].get("userName"),
        "CloudTrailEvent": json.dumps(event),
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
        "Events": events[at : at + size],
        **({"NextToken": str(at + size)} if events[at + size :] else {}),
    }
