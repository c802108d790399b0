"""Reads that a type declares for itself: one listing for each account, or one call for each object.

Add one to `FetchRequest.reads` when a state or a change needs it, and ask it for the result afterwards.
Each is optional if its operation is.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import msgspec

from auditor.aws.errors import AwsError
from auditor.aws.facts import NOT_ASKED, Fact, Facts
from auditor.aws.gateway import Aws
from auditor.aws.operations import Operation
from auditor.model.presence import ABSENT, Reading, Unread

Item = dict[str, Any]


@dataclass(frozen=True)
class Listing:
    """Every object of one kind, in each account."""

    kind: str
    """Names the fact in a snapshot."""
    operation: Operation
    items: Callable[[Item], Iterable[Item]] = field(compare=False)
    """The objects on one page, without their secrets."""
    identify: Callable[[Item], str] = field(compare=False)
    params: Mapping[str, Any] = field(default_factory=dict, compare=False)
    region: str | None = None

    def in_region(self, region: str) -> "Listing":
        return replace(self, region=region)

    def fetch(self, live: Facts) -> None:
        def learn(account: str) -> None:
            live.learn(self._fact(account), partial(self._read, account), optional=self.operation.optional)

        live.each(learn, live.accounts)

    def of_account(self, live: Facts, account: str) -> dict[str, Item] | Unread:
        """One account's objects, by id."""
        listed = live.get(*self._fact(account))
        return {} if listed is ABSENT else listed

    def find(self, live: Facts, identifier: str) -> Reading[Item]:
        """An object in whichever account has it. It is absent only if every account was listed."""
        unread = None
        for account in live.accounts:
            listed = self.of_account(live, account)
            if isinstance(listed, Unread):
                unread = unread or listed
            elif identifier in listed:
                return listed[identifier]
        return unread or live.unread_account or (ABSENT if live.accounts else NOT_ASKED)

    def _fact(self, account: str) -> Fact:
        return (self.kind, account, self.region) if self.region else (self.kind, account)

    def _read(self, account: str, aws: Aws) -> dict[str, Item]:
        pages = aws.pages(account, self.operation.service, self.operation.name, self.region, **self.params)
        try:
            found = [item for page in pages for item in self.items(page)]
        except AwsError as error:
            if not error.region_disabled:
                raise
            found = []
        return {self.identify(item): msgspec.to_builtins(item) for item in found}


@dataclass(frozen=True)
class Lookup:
    """One call about one object. `of` says which."""

    kind: str
    operation: Operation
    params: Callable[[str], Mapping[str, Any]] = field(compare=False)
    """The parameters that name the object with this id."""
    absent: tuple[str, ...]
    """The error codes that say that there is no such object."""
    keep: Callable[[Item], Any] = field(default=dict, compare=False)
    """What is kept of the answer: a dict or a list, with no secrets."""

    def of(self, account: str, identifier: str, region: str | None = None) -> "ObjectRead":
        return ObjectRead(self, account, identifier, region)

    def get(self, live: Facts, identifier: str) -> Reading[Any]:
        return live.get(self.kind, identifier)


@dataclass(frozen=True)
class ObjectRead:
    lookup: Lookup
    account: str
    identifier: str
    region: str | None

    def fetch(self, live: Facts) -> None:
        live.learn((self.lookup.kind, self.identifier), self._read, optional=self.lookup.operation.optional)

    def _read(self, aws: Aws) -> Reading[Any]:
        operation, params = self.lookup.operation, self.lookup.params(self.identifier)
        try:
            answer = aws.call(self.account, operation.service, operation.name, self.region, **params)
        except AwsError as error:
            if error.code in self.lookup.absent:
                return ABSENT
            raise
        return msgspec.to_builtins(self.lookup.keep(answer))
