"""Distributions, and the tenants of those that have many."""

import string
import time

from ..names import token
from ..paging import page
from ..wire import AwsError
from .config import NONE, stored
from .parts import find


def _distribution(call, distribution_id):
    return find(call, "distributions", distribution_id, "NoSuchDistribution")


def CreateDistributionWithTags(call, p):
    sent, new_id = p["DistributionConfigWithTags"], "E" + token(13)
    call.own("distributions")[new_id] = {
        "Id": new_id,
        "ARN": f"arn:aws:cloudfront::{call.account_id}:distribution/{new_id}",
        "Status": "Deployed",
        "LastModifiedTime": time.time(),
        "InProgressInvalidationBatches": 0,
        "etag": "E" + token(13),
        "DomainName": f"d{token(13, string.ascii_lowercase + string.digits)}.cloudfront.net",
        "ActiveTrustedSigners": {"Enabled": False, **NONE},
        "ActiveTrustedKeyGroups": {"Enabled": False, **NONE},
        "DistributionConfig": stored(call, sent["DistributionConfig"], new_id),
        "tags": sent.get("Tags", {}).get("Items", []),
    }
    return GetDistribution(call, {"Id": new_id})


def CreateDistribution(call, p):
    return CreateDistributionWithTags(call, {"DistributionConfigWithTags": p})


def GetDistribution(call, p):
    distribution = _distribution(call, p["Id"])
    return {"Distribution": distribution, "ETag": distribution["etag"]}


def GetDistributionConfig(call, p):
    distribution = _distribution(call, p["Id"])
    return {"DistributionConfig": distribution["DistributionConfig"], "ETag": distribution["etag"]}


def UpdateDistribution(call, p):
    _distribution(call, p["Id"]).update(
        DistributionConfig=stored(call, p["DistributionConfig"], p["Id"]),
        LastModifiedTime=time.time(),
        etag="E" + token(13),
    )
    return GetDistribution(call, p)


def DeleteDistribution(call, p):
    if _distribution(call, p["Id"])["DistributionConfig"]["Enabled"]:
        raise AwsError("DistributionNotDisabled", "The distribution has not been disabled.", 409)
    del call.own("distributions")[p["Id"]]


def ListDistributions(call, p):
    size = min(int(p.get("MaxItems", 100)), 100)
    ids = sorted(i for i in call.own("distributions") if i >= p.get("Marker", ""))
    page = [call.own("distributions")[i] for i in ids[:size]]
    items = [
        {
            **d,
            **d["DistributionConfig"],
            "ETag": d["etag"],
            "HttpVersion": d["DistributionConfig"].get("HttpVersion", "http2").upper(),
        }
        for d in page
    ]
    return {
        "DistributionList": {
            "Marker": p.get("Marker", ""),
            "MaxItems": size,
            "Quantity": len(items),
            "IsTruncated": len(ids) > size,
            "NextMarker": next(iter(ids[size:]), None),
            "Items": items or None,
        }
    }


def ListDistributionTenants(call, p):
    wanted = p.get("AssociationFilter", {}).items()
    tenants = [tenant for tenant in call.own("tenants").values() if wanted <= tenant.items()]
    found, more = page(tenants, p.get("Marker"), p.get("MaxItems"), 100)
    return {"DistributionTenantList": found, "NextMarker": more}


def GetDistributionTenant(call, p):
    return {"DistributionTenant": find(call, "tenants", p["Identifier"], "EntityNotFound"), "ETag": "E1"}


def ListConnectionGroups(call, p):
    found, more = page(list(call.own("connection_groups").values()), p.get("Marker"), p.get("MaxItems"), 100)
    return {"ConnectionGroups": found, "NextMarker": more}
