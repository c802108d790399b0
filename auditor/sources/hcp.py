"""Workspaces of HCP Terraform and Terraform Enterprise."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Generic, TypeVar
from urllib.parse import quote, urlencode

import structlog
from msgspec import Struct, field

from auditor.files.decode import load_json
from auditor.model.errors import InputError
from auditor.model.patterns import matches
from auditor.sources import web
from auditor.sources.model import Found, Origin
from auditor.sources.tokens import find_token, token_variable

T = TypeVar("T")
log = structlog.get_logger()

HCP_HOST = "app.terraform.io"
_URL = re.compile(
    r"(?:hcp://|tfe://(?P<host>[\w.-]+(?::\d+)?)/)(?P<org>[\w-]+)/(?P<workspace>[\w.*-]+)/?", re.I
)


class _Services(Struct):
    api: str = field(name="tfe.v2")


class _Reference(Struct):
    id: str


class _Relation(Struct):
    data: _Reference | None = None


class _Relations(Struct, rename="kebab"):
    current_state_version: _Relation | None = None


class _WorkspaceAttributes(Struct):
    name: str
    locked: bool = False


class _Workspace(Struct):
    id: str
    attributes: _WorkspaceAttributes
    relationships: _Relations = field(default_factory=_Relations)

    @property
    def never_applied(self) -> bool:
        current = self.relationships.current_state_version
        return current is not None and current.data is None


class _VersionAttributes(Struct, rename="kebab"):
    hosted_state_download_url: str | None = None


class _Version(Struct):
    id: str
    attributes: _VersionAttributes


class _Pagination(Struct, rename="kebab"):
    next_page: int | None = None


class _Meta(Struct):
    pagination: _Pagination = field(default_factory=_Pagination)


class _Reply(Struct, Generic[T]):
    data: T
    meta: _Meta = field(default_factory=_Meta)


class HcpOrganization:
    """One organization's part of the API."""

    def __init__(self, host: str, name: str, token: str | None = None) -> None:
        self._host, self._token = host.lower(), token
        self._home = f"https://{self._host}/"
        self._workspaces = f"organizations/{quote(name, safe='')}/workspaces"
        self.url = f"hcp://{name}" if self._host == HCP_HOST else f"tfe://{self._host}/{name}"

    def workspaces(self) -> Iterator[_Workspace]:
        page = 1
        while True:
            query = urlencode({"page[number]": page, "page[size]": 100})
            reply = self._ask(f"{self._workspaces}?{query}", _Reply[list[_Workspace]])
            yield from reply.data
            if (reply.meta.pagination.next_page or 0) <= page:
                return
            page += 1

    def workspace(self, name: str) -> _Workspace:
        return self._ask(f"{self._workspaces}/{quote(name, safe='')}", _Reply[_Workspace]).data

    def current_version(self, workspace: _Workspace) -> _Version:
        path = f"workspaces/{quote(workspace.id, safe='')}/current-state-version"
        return self._ask(path, _Reply[_Version]).data

    def download(self, link: str) -> bytes:
        return self._get(web.resolve(self._home, link), self._authorization)

    def _ask(self, path: str, shape: type[T]) -> T:
        return self._decode(self._get(self._api + path, self._authorization), shape)

    @cached_property
    def _api(self) -> str:
        services = self._decode(self._get(f"{self._home}.well-known/terraform.json", None), _Services)
        return web.resolve(self._home, services.api).rstrip("/") + "/"

    @cached_property
    def _authorization(self) -> str:
        token = (self._token or find_token(self._host) or "").strip()
        if not re.fullmatch(r"[!-~]+", token):
            raise InputError(self.url, f"there is no usable token for {self._host}", self._log_in)
        return f"Bearer {token}"

    @property
    def _log_in(self) -> str:
        return f"Run `terraform login {self._host}`, or set {token_variable(self._host)}."

    def _get(self, url: str, authorization: str | None) -> bytes:
        try:
            return web.get(url, self.url, home=self._home, authorization=authorization)
        except web.Refused as refusal:
            if refusal.anonymous or refusal.status not in (401, 403, 404):
                raise refusal.unexpected(self.url) from None
            if refusal.status == 401:
                raise InputError(self.url, "the token was refused", self._log_in) from None
            raise InputError(
                self.url,
                "does not exist, or the token may not read it",
                "Check the names, and that the token's team may read the workspace's state versions.",
            ) from None

    def _decode(self, body: bytes, shape: type[T]) -> T:
        try:
            return load_json(body, self.url, shape, "answer")
        except InputError:
            raise InputError(self.url, "does not answer as Terraform's API does", "Check the host.") from None


class HcpState(Origin):
    def __init__(self, organization: HcpOrganization, workspace: str) -> None:
        url = f"{organization.url}/{workspace}"
        super().__init__(url, url)
        self._organization, self._workspace = organization, workspace
        self._version: str | None = None

    def read(self) -> tuple[bytes, bool]:
        try:
            return self._read()
        except InputError as error:
            if error.source != self._organization.url:
                raise
            raise InputError(self.name, error.cause, error.next_step) from None

    def _read(self) -> tuple[bytes, bool]:
        workspace = self._organization.workspace(self._workspace)
        if workspace.never_applied:
            raise InputError(self.name, "has no state yet", "Apply it once, or leave it out.")
        version = self._organization.current_version(workspace)
        if not (link := version.attributes.hosted_state_download_url):
            raise InputError(self.name, "has a state that is still being uploaded", "Try again in a minute.")
        self._version = version.id
        return self._organization.download(link), workspace.attributes.locked

    def changed(self) -> bool:
        try:
            workspace = self._organization.workspace(self._workspace)
            return (
                workspace.attributes.locked
                or self._organization.current_version(workspace).id != self._version
            )
        except InputError as error:
            log.warning("could not check whether the state changed", state=self.name, cause=error.cause)
            return False


def find_workspaces(url: str) -> list[Found]:
    if not (parts := _URL.fullmatch(url)):
        raise InputError(
            web.public_url(url),
            "does not name a workspace",
            "Write hcp://ORGANIZATION/WORKSPACE, or tfe://HOST/ORGANIZATION/WORKSPACE.",
        )
    organization, pattern = HcpOrganization(parts["host"] or HCP_HOST, parts["org"]), parts["workspace"]
    names = [pattern]
    if "*" in pattern:
        applied = (found.attributes.name for found in organization.workspaces() if not found.never_applied)
        names = sorted(name for name in applied if matches(pattern, name))
    return [Found(HcpState(organization, name), workspace=name) for name in names]
