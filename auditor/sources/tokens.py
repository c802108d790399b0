"""Finds a host's API token where Terraform keeps it."""

import os
from collections.abc import Iterator
from pathlib import Path

import msgspec

from auditor.files.decode import decode_text, load_json
from auditor.files.read import read_input
from auditor.hcl.files import parse_text


class _Login(msgspec.Struct):
    token: str = ""


class _CredentialsFile(msgspec.Struct):
    credentials: dict[str, _Login] = {}


def find_token(host: str) -> str | None:
    wanted = _comparable(host)
    return next((token for owner, token in _tokens() if token and _comparable(owner) == wanted), None)


def token_variable(host: str) -> str:
    return "TF_TOKEN_" + _comparable(host).replace("-", "__").replace(".", "_")


def _comparable(host: str) -> str:
    return host.lower().removesuffix(":443")


def _tokens() -> Iterator[tuple[str, str]]:
    for variable, token in os.environ.items():
        if variable.startswith("TF_TOKEN_"):
            yield variable.removeprefix("TF_TOKEN_").replace("__", "-").replace("_", "."), token
    for file in _configuration_files():
        if file.is_file():
            yield from _tokens_in(str(file))


def _configuration_files() -> list[Path]:
    if chosen := os.environ.get("TF_CLI_CONFIG_FILE"):
        return [Path(chosen)]
    if os.name == "nt":
        home = Path(os.environ.get("APPDATA", ""))
        return [home / "terraform.d/credentials.tfrc.json", home / "terraform.rc", home / "tofu.rc"]
    home = Path.home()
    return [home / ".terraform.d/credentials.tfrc.json", home / ".terraformrc", home / ".tofurc"]


def _tokens_in(path: str) -> list[tuple[str, str]]:
    raw = read_input(path)
    text = decode_text(raw, path)
    if text.lstrip().startswith("{"):
        logins = load_json(raw, path, _CredentialsFile, "credentials file").credentials
        return [(host, login.token) for host, login in logins.items()]
    blocks = parse_text(text, path).nested("credentials", 1)
    return [(block.labels[0], block.text("token") or "") for block in blocks]
