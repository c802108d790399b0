"""Read a JSON document that an earlier run of tfaudit wrote."""

from dataclasses import dataclass
from typing import Generic, TypeVar

import msgspec

from auditor.files.decode import load_json
from auditor.files.shapes import mismatch_in
from auditor.model.errors import InputError

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class StoredFormat(Generic[T]):
    shape: type[T]
    schema: int
    marker: str
    """A field that only this format has."""
    role: str
    """What the file is given as: "baseline"."""
    described: str
    """What it should be: "a report of tfaudit scan"."""
    next_step: str

    def read(self, raw: bytes, name: str) -> T:
        document = load_json(raw, name, dict[str, object], self.role)
        schema = document.get("schema")
        if isinstance(schema, int) and schema > self.schema:
            raise InputError(name, f"has schema {schema}, so a newer tfaudit wrote it", "Upgrade tfaudit.")
        if schema != self.schema or self.marker not in document:
            raise InputError(name, f"is not {self.described}", self.next_step)
        try:
            return msgspec.convert(document, self.shape)
        except msgspec.ValidationError:
            place = mismatch_in(document, self.shape).place
            cause = f"is damaged at `${place}`" if place else "is damaged"
            raise InputError(name, cause, self.next_step) from None
