"""What botocore knows without asking AWS: API shapes, partitions and regions. Loaded once per process."""

import os
import re
import threading
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from botocore.loaders import Loader, create_loader
from botocore.model import ServiceModel, Shape, StructureShape

# Held while a model loads, so that threads that start together do not each parse it.
LOADING = threading.RLock()


class Partition(NamedTuple):
    name: str
    global_region: str
    region_pattern: str


def loader() -> Loader:
    with LOADING:
        return _loader()


@cache
def _loader() -> Loader:
    return create_loader(os.environ.get("AWS_DATA_PATH"))


@cache
def _partitions() -> list[Partition]:
    return [
        Partition(entry["id"], entry["outputs"]["implicitGlobalRegion"], entry["regionRegex"])
        for entry in loader().load_data("partitions")["partitions"]
    ]


def partition_named(name: str) -> Partition:
    return next((p for p in _partitions() if p.name == name), None) or partition_named("aws")


@cache
def partition_of(region: str) -> Partition:
    return next((p for p in _partitions() if re.match(p.region_pattern, region)), partition_named("aws"))


@cache
def is_offered(service: str, partition: str) -> bool:
    """Whether a partition has a service at all. GovCloud has no CloudFront and no registrar."""
    if partition == "aws":
        return True
    entries = (
        entry for entry in loader().load_data("endpoints")["partitions"] if entry["partition"] == partition
    )
    return all(service_model(service).endpoint_prefix in entry["services"] for entry in entries)


def acm_regions(partition: str) -> tuple[str, ...]:
    entry = next(p for p in loader().load_data("endpoints")["partitions"] if p["partition"] == partition)
    endpoints = entry["services"].get("acm", {}).get("endpoints", {})
    return tuple(sorted(region for region in endpoints if region in entry["regions"]))


@cache
def service_model(service: str) -> ServiceModel:
    with LOADING:
        description: Any = loader().load_service_model(service, "service-2")
    return ServiceModel(description, service)


def has_operation(service: str, operation: str) -> bool:
    return operation in service_model(service).operation_names


@cache
def input_shape(service: str, operation: str) -> StructureShape | None:
    """None for an operation that takes nothing, or that is newer than the installed botocore."""
    if not has_operation(service, operation):
        return None
    return service_model(service).operation_model(operation).input_shape


def parameters(service: str, operation: str) -> Mapping[str, Shape]:
    shape = input_shape(service, operation)
    return shape.members if shape else {}


@cache
def lacking(service: str, shape_name: str, paths: frozenset[str]) -> tuple[str, ...]:
    """Those of the dotted paths below a shape that the installed model does not have."""

    def is_modelled(path: str) -> bool:
        shape: Any = service_model(service).shape_for(shape_name)
        for name in filter(None, path.split(".")):
            while shape.type_name == "list":
                shape = shape.member
            shape = getattr(shape, "members", {}).get(name)
            if shape is None:
                return False
        return True

    return tuple(sorted(path for path in paths if not is_modelled(path)))
