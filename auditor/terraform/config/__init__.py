"""Reads and evaluates Terraform configuration. It knows no resource type."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from auditor.terraform.config.configuration import Configuration, load_configuration
    from auditor.terraform.config.evaluation import Evaluation

__all__ = ["Configuration", "Evaluation", "load_configuration"]


def __getattr__(name: str) -> Any:
    """Importing `model` must not load the parser."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from auditor.terraform.config import configuration

    return getattr(configuration, name)
