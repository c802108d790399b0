"""The two calls that say where to look: an organisation's accounts and an account's regions."""

from .wire import AwsError

PAGE = 20


def ListAccounts(call, p):
    """Every account of the world. One may set its own `name` and `status`."""
    at, size = int(p.get("NextToken", 0)), min(p.get("MaxResults", PAGE), PAGE)
    accounts = [
        {
            "Id": account_id,
            "Arn": f"arn:aws:organizations::{call.account_id}:account/o-lab0000000/{account_id}",
            "Name": account.get("name", f"account-{account_id}"),
            "Status": account.get("status", "ACTIVE"),
            "State": account.get("status", "ACTIVE"),
        }
        for account_id, account in sorted(call.world.items())
    ]
    more = {"NextToken": str(at + size)} if accounts[at + size :] else {}
    return {"Accounts": accounts[at : at + size], **more}


def DescribeRegions(call, p):
    if "regions" not in call.account:
        raise AwsError("UnauthorizedOperation", "not authorized to perform: ec2:DescribeRegions", 403)
    return {
        "Regions": [
            {
                "RegionName": name,
                "Endpoint": f"ec2.{name}.amazonaws.com",
                "OptInStatus": "opt-in-not-required",
            }
            for name in call.account["regions"]
        ]
    }
