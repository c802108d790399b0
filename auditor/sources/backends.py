"""Follows a Terraform folder to the state of its selected workspace."""

import os
from pathlib import Path

from auditor.aws.gateway import Aws
from auditor.model.errors import InputError
from auditor.model.settings import Access
from auditor.sources.folder import (
    STATE_FILE,
    WORKSPACES_FOLDER,
    Backend,
    folder_name,
    has_configuration,
    selected_workspace,
)
from auditor.sources.hcp import HCP_HOST, HcpOrganization, HcpState
from auditor.sources.http import HttpState
from auditor.sources.local import LocalState
from auditor.sources.model import DEFAULT_WORKSPACE, PULL_INSTEAD, Found, Origin
from auditor.sources.s3 import WORKSPACE_PREFIX, Bucket, S3State


def folder_state(folder: Path, backend: Backend | None, access: Access | None, aws: Aws) -> Found:
    backend = backend or Backend("local")
    workspace = selected_workspace(folder)
    match backend.type:
        case "local":
            origin = _local(folder, backend, workspace)
        case "s3":
            origin = _s3(folder, backend, workspace, access, aws)
        case "http":
            origin = _http(folder, backend)
        case "remote" | "cloud":
            origin = _hcp(folder, backend, workspace)
        case other:
            raise InputError(
                folder_name(folder), f"uses the {other} backend, which is not read directly", PULL_INSTEAD
            )
    return Found(origin, folder if has_configuration(folder) else None, workspace)


def _local(folder: Path, backend: Backend, workspace: str) -> Origin:
    if workspace == DEFAULT_WORKSPACE:
        path = folder / (backend.text("path") or STATE_FILE)
    else:
        path = folder / (backend.text("workspace_dir") or WORKSPACES_FOLDER) / workspace / STATE_FILE
    if not path.exists():
        raise InputError(
            folder_name(folder),
            f"has no state for the workspace {workspace} ({path} does not exist)",
            f"Select another workspace, name a state, or search below it with '{folder / '**'}'.",
        )
    return LocalState(str(path))


def _s3(folder: Path, backend: Backend, workspace: str, access: Access | None, aws: Aws) -> Origin:
    if _is_other_storage(backend.text("endpoints", "s3") or backend.text("endpoint")):
        raise InputError(folder_name(folder), "uses the s3 backend with an endpoint of its own", PULL_INSTEAD)
    if backend.text("sse_customer_key"):
        raise InputError(
            folder_name(folder), "uses the s3 backend with a customer-provided key", PULL_INSTEAD
        )
    key = _required(folder, "key", backend.text("key"))
    if workspace != DEFAULT_WORKSPACE:
        no_prefix = (backend.config or {}).get("workspace_key_prefix") == ""
        prefix = "" if no_prefix else f"{backend.text('workspace_key_prefix') or WORKSPACE_PREFIX}/"
        key = f"{prefix}{workspace}/{key}"
    name = _required(folder, "bucket", backend.text("bucket"))
    bucket = Bucket(aws, name, access or _backend_access(backend), backend.text("region"))
    return S3State(bucket, key, backend.text("dynamodb_table") or backend.text("lock_table"))


def _is_other_storage(endpoint: str | None) -> bool:
    """A bucket of the same name in AWS would be somebody else's."""
    ours = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL") or ""
    return bool(endpoint and ".amazonaws.com" not in endpoint and endpoint.rstrip("/") != ours.rstrip("/"))


def _backend_access(backend: Backend) -> Access | None:
    access = Access(
        profile=backend.text("profile"),
        role=backend.text("assume_role", "role_arn") or backend.text("role_arn"),
        external_id=backend.text("assume_role", "external_id") or backend.text("external_id"),
    )
    return access if access.profile or access.role else None


def _http(folder: Path, backend: Backend) -> Origin:
    address = _required(folder, "address", backend.text("address") or os.environ.get("TF_HTTP_ADDRESS"))
    return HttpState(address, backend.text("username"), backend.text("password"))


def _hcp(folder: Path, backend: Backend, workspace: str) -> Origin:
    host = backend.text("hostname") or os.environ.get("TF_CLOUD_HOSTNAME") or HCP_HOST
    name = backend.text("organization") or os.environ.get("TF_CLOUD_ORGANIZATION")
    organization = HcpOrganization(host, _required(folder, "organization", name), backend.text("token"))
    prefix = backend.text("workspaces", "prefix") or ""
    return HcpState(organization, backend.text("workspaces", "name") or prefix + workspace)


def _required(folder: Path, setting: str, value: str | None) -> str:
    if not value:
        raise InputError(
            folder_name(folder), f"has a backend with no {setting}", "Run `terraform init` there again."
        )
    return value
