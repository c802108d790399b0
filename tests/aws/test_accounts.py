import time

import pytest

from auditor.aws.errors import ErrorKind
from auditor.model.errors import TfauditError
from auditor.model.settings import Access, Organization, OutOfReach
from tests.aws.estate import EXPIRED, MAIN, SECOND, STRANGER, THIRD, answering, failing, failure, role

PROFILES = f"""
[profile second]
aws_access_key_id = lab{SECOND}
aws_secret_access_key = lab
region = eu-west-1
[profile chained]
source_profile = second
role_arn = {role(THIRD)}
external_id = shared-word
[profile untrusted]
source_profile = second
role_arn = {role(STRANGER)}
[profile single-sign-on]
sso_start_url = https://sso.example.com/start
sso_region = us-east-1
sso_account_id = {SECOND}
sso_role_name = audit
"""


@pytest.fixture
def no_keys(fake, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")


def granted(account, seconds):
    keys = {"AccessKeyId": f"lab{account}", "SecretAccessKey": "lab", "SessionToken": "lab"}
    return {"Credentials": {**keys, "Expiration": time.time() + seconds}}


def test_each_account_is_read_with_its_own_credentials(connect):
    third = Access(role=role(THIRD), external_id="shared-word")
    aws = connect(accounts=(third, Access(role=role(SECOND)), Access(role=role(SECOND, "other")), third))
    assert aws.accounts == (MAIN, THIRD, SECOND)
    assert [aws.call(account, "sts", "GetCallerIdentity")["Account"] for account in aws.accounts] == [
        MAIN,
        THIRD,
        SECOND,
    ]
    assert not aws.problems


def test_a_role_in_the_callers_account_is_used_in_its_place(fake, connect):
    aws = connect(accounts=tuple(Access(role=role(MAIN, f"role-{number}")) for number in range(15)))
    fake.deny = ("route53:*",)
    assert aws.accounts == (MAIN,)
    assert role(MAIN, "role-0") in str(failure(aws.call, MAIN, "route53", "ListHostedZones"))


def test_a_role_that_cannot_be_assumed_is_a_problem_unless_out_of_reach(connect):
    aws = connect(
        accounts=(Access(role=role(THIRD), external_id="wrong-word"), Access(role=role(STRANGER))),
        out_of_reach=(OutOfReach(account=STRANGER),),
    )
    assert aws.accounts == (MAIN,)
    [problem] = aws.problems
    assert (problem.account, problem.action) == (THIRD, "sts:AssumeRole")
    assert role(THIRD) in problem.message
    assert "wrong-word" not in str(problem)


def test_a_refused_role_is_not_a_denial_of_the_call(aws):
    error = failure(aws.call, Access(role=role(STRANGER)), "s3", "GetObject", Bucket="states", Key="k")
    assert error.cause is ErrorKind.ROLE
    assert not error.denied


def test_a_role_is_assumed_again_before_it_expires(fake, connect):
    fake.faults = answering("AssumeRole", granted(SECOND, 60), granted(SECOND, 3600))
    aws = connect(accounts=(Access(role=role(SECOND)),))
    for _ in range(3):
        aws.call(SECOND, "route53", "ListHostedZones")
    assert fake.calls["sts:AssumeRole"] == 2


def test_a_role_is_assumed_again_when_aws_says_that_it_has_expired(fake, connect):
    fake.faults = failing("ListHostedZones", EXPIRED, times=1)
    connect(accounts=(Access(role=role(SECOND)),)).call(SECOND, "route53", "ListHostedZones")
    assert fake.calls["sts:AssumeRole"] == 2


def test_profiles_and_roles_from_them(connect, aws_config, monkeypatch):
    aws_config(PROFILES)
    monkeypatch.delenv("AWS_DEFAULT_REGION")
    aws = connect(profile="second", accounts=(Access(role=role(MAIN)), Access(profile="chained")))
    assert aws.accounts == (SECOND, MAIN, THIRD)
    assert aws.home_region(MAIN) == "eu-west-1"


@pytest.mark.parametrize(
    ("profile", "fix"),
    [
        ("absent", "no such profile"),
        ("untrusted", "get-caller-identity"),
        ("single-sign-on", "aws sso login"),
    ],
)
def test_an_unusable_profile_is_a_problem(connect, aws_config, profile, fix):
    aws_config(PROFILES)
    aws = connect(accounts=(Access(profile=profile),))
    assert aws.accounts == (MAIN,)
    [problem] = aws.problems
    assert f"profile {profile}" in problem.message
    assert fix in problem.fix


def test_no_credentials_at_all_is_one_clear_error(no_keys, connect):
    aws = connect(accounts=(Access(role=role(SECOND)),))
    with pytest.raises(TfauditError, match=r"No AWS credentials.*--profile"):
        aws.accounts  # noqa: B018
    assert failure(aws.call, MAIN, "route53", "ListHostedZones").cause is ErrorKind.NO_CREDENTIALS
    assert len(aws.problems) == 1


def test_profiles_alone_need_no_credentials_of_the_callers(no_keys, connect, aws_config):
    aws_config(PROFILES)
    aws = connect(accounts=(Access(profile="second"),))
    assert (aws.accounts, aws.problems) == ((SECOND,), ())


def test_a_broken_config_file_is_named(aws, aws_config):
    aws_config("not = [valid\n[")
    with pytest.raises(TfauditError, match="syntax of the AWS config"):
        aws.accounts  # noqa: B018


def test_an_organization_adds_its_active_accounts(fake, connect):
    members = [f"4444444444{number:02}" for number in range(22)]
    fake.world |= {member: {} for member in members}
    fake.world[members[0]]["status"] = "SUSPENDED"
    aws = connect(
        organization=Organization(role_name="audit", external_id="shared-word", exclude=(members[1],)),
        out_of_reach=(OutOfReach(account=members[2]),),
    )
    assert aws.accounts == (MAIN, SECOND, THIRD, *members[3:])
    assert fake.calls["sts:AssumeRole"] == len(aws.accounts) - 1
    assert not aws.problems


def test_a_member_without_the_role_is_a_problem(connect):
    aws = connect(organization=Organization(role_name="audit"))
    assert aws.accounts == (MAIN, SECOND)
    assert [problem.account for problem in aws.problems] == [THIRD]


def test_an_organization_that_cannot_be_listed_is_a_problem(fake, connect):
    fake.deny = ("organizations:*",)
    aws = connect(organization=Organization(role_name="audit"))
    assert aws.accounts == (MAIN,)
    [problem] = aws.problems
    assert problem.action == "organizations:ListAccounts"
    assert "management account" in problem.fix
