"""What a Terraform folder says about its workspace and backend."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

import msgspec

from auditor.files.decode import load_json
from auditor.files.read import read_input
from auditor.model.errors import InputError
from auditor.model.settings import StateSource
from auditor.sources.model import DEFAULT_WORKSPACE

STATE_FILE = "terraform.tfstate"
WORKSPACES_FOLDER = "terraform.tfstate.d"
TERRAGRUNT_CACHE = ".terragrunt-cache"

_CONFIGURATION = (".tf", ".tf.json", ".tofu", ".tofu.json")
_BLOCK_COMMENT = re.compile(rb"^[ \t]*/\*.*?(?:\*/|\Z)", re.DOTALL | re.MULTILINE)
_TERRAFORM_BLOCK = re.compile(
    rb"^(?:\xef\xbb\xbf)?terraform\s*\{(?![^\n]*\}).*?(?:^\}|\Z)", re.DOTALL | re.MULTILINE
)
_REMOTE_BACKEND = re.compile(rb'^[ \t]*(?:backend\s+"?(?!local\b)\w+"?|cloud)\s*\{', re.MULTILINE)


class Backend(msgspec.Struct, frozen=True):
    type: str
    config: dict[str, object] | None = None

    def text(self, *path: str) -> str | None:
        """A setting, or one inside a block. Older versions store a block as a list of one."""
        value: object = self.config
        for key in path:
            block = value[0] if isinstance(value, list) and value else value
            value = block.get(key) if isinstance(block, Mapping) else None
        return value if isinstance(value, str) and value else None


class _Pointer(msgspec.Struct):
    backend: Backend | None = None


def current_folder_source() -> StateSource:
    if not is_terraform_folder(Path()):
        raise InputError(
            folder_name(Path()),
            "is not a Terraform folder",
            "Name a state, as in `tfaudit scan terraform.tfstate`, or search below with `tfaudit scan .`",
        )
    return StateSource(source=".")


def is_terraform_folder(folder: Path) -> bool:
    markers = (folder / STATE_FILE, folder / WORKSPACES_FOLDER, _data_folder(folder) / STATE_FILE)
    return has_configuration(folder) or any(os.access(marker, os.F_OK) for marker in markers)


def folder_name(folder: Path) -> str:
    """For messages, in which a lone dot is easy to miss."""
    return str(folder if folder.parts else folder.absolute())


def has_configuration(folder: Path) -> bool:
    return bool(_configuration_files(folder))


def selected_workspace(folder: Path) -> str:
    if workspace := os.environ.get("TF_WORKSPACE"):
        return workspace
    selection = _data_folder(folder) / "environment"
    saved = read_input(str(selection)).decode("utf-8-sig", "replace") if selection.is_file() else ""
    return saved.strip() or DEFAULT_WORKSPACE


def initialised_backend(folder: Path) -> Backend | None:
    """None for a folder that keeps its state in the default place."""
    pointer = _data_folder(folder) / STATE_FILE
    if pointer.is_file():
        backend = load_json(read_input(str(pointer)), str(pointer), _Pointer, "backend record").backend
        if backend and backend.type:
            return backend
    # The cache holds whole repositories of modules, of which Terragrunt initialises one.
    if TERRAGRUNT_CACHE not in folder.parts and any(
        map(_declares_remote_backend, _configuration_files(folder))
    ):
        # A state file that lies here is a leftover from before the backend.
        raise InputError(
            folder_name(folder),
            "keeps its state in a backend, and is not initialised",
            "Run `terraform init` there, or name the state itself, as in s3://BUCKET/KEY.",
        )
    return None


def _data_folder(folder: Path) -> Path:
    chosen = Path(os.environ.get("TF_DATA_DIR") or ".terraform")
    # An absolute one belongs to a single folder, not to each of a tree.
    if chosen.is_absolute() and folder.resolve() != Path.cwd():
        return folder / ".terraform"
    return folder / chosen


def _configuration_files(folder: Path) -> list[Path]:
    return [path for path in folder.glob("[!.]*") if path.name.endswith(_CONFIGURATION) and path.is_file()]


def _declares_remote_backend(file: Path) -> bool:
    text = _BLOCK_COMMENT.sub(b"", read_input(str(file)))
    return any(_REMOTE_BACKEND.search(block) for block in _TERRAFORM_BLOCK.findall(text))
