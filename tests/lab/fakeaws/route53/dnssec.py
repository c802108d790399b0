"""Key-signing keys and signing. Each refusal is among its operation's errors in the API reference."""

import hashlib
import time

from ..names import within
from ..resolver import values
from ..wire import AwsError
from .zones import change_info, own_zone


def GetDNSSEC(call, p):
    zone = own_zone(call, p["HostedZoneId"])
    if zone["Config"]["PrivateZone"]:
        raise AwsError("InvalidArgument", "Operation is unsupported for private hosted zones.")
    status = "SIGNING" if zone.get("signing") else "NOT_SIGNING"
    return {"Status": {"ServeSignature": status}, "KeySigningKeys": zone.get("keys", [])}


def CreateKeySigningKey(call, p):
    GetDNSSEC(call, p)
    zone, arn = own_zone(call, p["HostedZoneId"]), p["KeyManagementServiceArn"]
    keys = zone.setdefault("keys", [])
    if arn.split(":")[3] != "us-east-1":
        raise AwsError("InvalidKMSArn", "The customer managed key must be in us-east-1.")
    if any(key["Name"] == p["Name"] or key["KmsArn"] == arn for key in keys):
        raise AwsError("KeySigningKeyAlreadyExists", "A key with this name or KMS key exists.", 409)
    if len(keys) == 2:  # developer guide, "Quotas"
        raise AwsError("TooManyKeySigningKeys", "A hosted zone has at most two key-signing keys.")
    digest = hashlib.sha256(f"{zone['Name']}{arn}".encode()).hexdigest().upper()
    tag = int(digest[:4], 16)
    key = {
        "Name": p["Name"],
        "KmsArn": arn,
        "Status": p["Status"],
        "Flag": 257,
        "SigningAlgorithmMnemonic": "ECDSAP256SHA256",
        "SigningAlgorithmType": 13,
        "DigestAlgorithmMnemonic": "SHA-256",
        "DigestAlgorithmType": 2,
        "KeyTag": tag,
        "DigestValue": digest,
        "DSRecord": f"{tag} 13 2 {digest}",
        "CreatedDate": time.time(),
    }
    keys.append(key)
    return {"ChangeInfo": change_info(), "KeySigningKey": key, "Location": p["Name"]}


def _key(zone, name):
    for key in zone.get("keys", []):
        if key["Name"] == name:
            return key
    raise AwsError("NoSuchKeySigningKey", "The key-signing key does not exist.", 404)


def _active(zone):
    return [key for key in zone.get("keys", []) if key["Status"] == "ACTIVE"]


def _check_parent_has_let_go(call, zone, keys):
    for parent in call.everyones("zones"):
        if within(zone["Name"], parent["Name"]):
            for record in parent["records"]:
                held = (record["Name"], record["Type"]) == (zone["Name"], "DS")
                if held and any(key.get("DSRecord") in values(record) for key in keys):
                    raise AwsError("KeySigningKeyInParentDSRecord", "The key is in a parent DS record.")


def ActivateKeySigningKey(call, p):
    _key(own_zone(call, p["HostedZoneId"]), p["Name"])["Status"] = "ACTIVE"
    return {"ChangeInfo": change_info()}


def DeactivateKeySigningKey(call, p):
    zone = own_zone(call, p["HostedZoneId"])
    key = _key(zone, p["Name"])
    if zone.get("signing") and _active(zone) == [key]:
        raise AwsError("KeySigningKeyInUse", "It is the only active key of a zone that is signed.")
    _check_parent_has_let_go(call, zone, [key])
    key["Status"] = "INACTIVE"
    return {"ChangeInfo": change_info()}


def DeleteKeySigningKey(call, p):
    zone = own_zone(call, p["HostedZoneId"])
    key = _key(zone, p["Name"])
    if key["Status"] == "ACTIVE":
        raise AwsError("InvalidKeySigningKeyStatus", "The key must be deactivated first.")
    zone["keys"].remove(key)
    return {"ChangeInfo": change_info()}


def EnableHostedZoneDNSSEC(call, p):
    zone = own_zone(call, p["HostedZoneId"])
    if not _active(zone):
        raise AwsError("KeySigningKeyWithActiveStatusNotFound", "The zone has no active key-signing key.")
    zone["signing"] = True
    return {"ChangeInfo": change_info()}


def DisableHostedZoneDNSSEC(call, p):
    zone = own_zone(call, p["HostedZoneId"])
    _check_parent_has_let_go(call, zone, _active(zone))
    zone["signing"] = False
    return {"ChangeInfo": change_info()}
