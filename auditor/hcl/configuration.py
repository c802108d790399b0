"""A folder's configuration, as far as it can be known without evaluating it."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any

from auditor.hcl.addresses import spelled
from auditor.hcl.dependencies import DependencyGraph
from auditor.hcl.evaluation import Evaluation
from auditor.hcl.files import shown
from auditor.hcl.lifecycle import describe, lifecycle_of
from auditor.hcl.model import ConfiguredBlock, Resolver
from auditor.hcl.syntax import Body
from auditor.hcl.tree import ModuleNode, TreeLoader
from auditor.hcl.variables import Given, given_values
from auditor.model.errors import InputError

_NOTHING: Mapping[str, Any] = MappingProxyType({})


class Configuration:
    def __init__(self, folder: Path, tree: TreeLoader, given: Given, workspace: str | None) -> None:
        self._root = tree.root
        self._problems = tree.problems
        self._given = given
        self._workspace = workspace
        self._graph = DependencyGraph()
        self._nodes = list(tree.root.walk())
        self._places = {
            node.prefix + name: (node, name) for node in self._nodes for name in node.module.resources
        }

        self.folder = folder
        self.problems: Sequence[InputError] = tree.problems.found
        """What could not be read. It grows if an evaluation hits a limit."""
        self.blocks: Mapping[str, ConfiguredBlock] = {
            address: describe(node.prefix, name, node.module.resources[name])
            for address, (node, name) in self._places.items()
        }
        """Every resource and data block of every module, by address without keys."""
        self.moved: Sequence[tuple[str, str]] = [
            (source, target)
            for node, block, source in self._addressed("moved", "from", keys=True)
            if (target := _address(node, block, "to", keys=True))
        ]
        self.removed: Mapping[str, bool] = {
            address: lifecycle_of(block).flag("destroy", default=True)
            for _, block, address in self._addressed("removed", "from", keys=False)
        }
        """Whether each is destroyed, rather than forgotten."""
        self.imported = frozenset(address for _, _, address in self._addressed("import", "to", keys=False))
        self.provider_constraints: Sequence[str] = list(
            dict.fromkeys(constraint for node in self._nodes for constraint in node.module.aws_constraints())
        )

    def fully_read(self, address: str) -> bool:
        """Whether an address that is missing from `blocks` has surely been removed."""
        return self._root.reads_all_of(address)

    def dependencies(self, address: str) -> frozenset[str]:
        """The blocks that this one depends on with no other block in between."""
        return self._graph.of_resource(*self._places[address]) if address in self._places else frozenset()

    def evaluate(self, resolver: Resolver) -> Evaluation:
        return Evaluation(
            self._root, self._places, self.blocks, self._given, self._workspace, resolver, self._problems
        )

    def _addressed(self, kind: str, argument: str, *, keys: bool) -> Iterator[tuple[ModuleNode, Body, str]]:
        for node in self._nodes:
            for block in node.module.unnamed(kind):
                if address := _address(node, block, argument, keys=keys):
                    yield node, block, address


def _address(node: ModuleNode, block: Body, argument: str, *, keys: bool) -> str:
    expression = block.expression(argument)
    address = spelled(expression, keys=keys) if expression else ""
    return address and node.prefix + address


def load_configuration(
    folder: Path,
    *,
    variables: Mapping[str, object] = _NOTHING,
    var_files: Sequence[Path] = (),
    environ: Mapping[str, str] = _NOTHING,
    plan_variables: Mapping[str, object] | None = None,
    workspace: str | None = None,
) -> Configuration:
    """A string among `variables` is text as `-var` takes it. With no `workspace`, its name is unknown."""
    if not folder.is_dir():
        raise InputError(shown(folder), "is not a folder", "Name the folder that Terraform runs in.")
    root = folder.resolve()
    tree = TreeLoader(root, root / environ.get("TF_DATA_DIR", ".terraform"))
    given = given_values(tree.root.module, environ, var_files, variables, plan_variables or _NOTHING)
    return Configuration(folder, tree, given, workspace)
