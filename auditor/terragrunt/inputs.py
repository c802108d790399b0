"""A unit's `inputs`, of which some may be known though the list of them is not."""

from dataclasses import dataclass, field

from auditor.hcl.expressions import Scope, evaluate
from auditor.hcl.marks import settled
from auditor.hcl.syntax import Expression, FunctionCall
from auditor.hcl.values import Value, unknown_from
from auditor.model.unknown import UNKNOWN


@dataclass(frozen=True)
class UnitInputs:
    named: dict[str, Value] = field(default_factory=dict)
    others: Value | None = None
    """An unknown that stands for any input that is not named. None if there is no other."""

    @classmethod
    def of(cls, value: Value) -> "UnitInputs":
        value = value.forced()
        if isinstance(value.data, dict):
            return cls({name: each.marked(settled(value.marks)) for name, each in value.data.items()})
        if value.data is None:
            return cls()
        return cls(others=unknown_from(value))

    def under(self, upper: "UnitInputs", *, deep: bool = False) -> "UnitInputs":
        """These, overridden by `upper`. A deep merge joins maps and lists that both have."""
        named = dict(self.named) if upper.others is None else {}
        for name, value in upper.named.items():
            lower = self.named.get(name, self.others)
            named[name] = _deep_merged(lower, value) if deep and lower else value
        return UnitInputs(named, upper.others or self.others)

    def whole(self) -> Value:
        return self.others or Value(self.named)


def evaluate_inputs(expression: Expression, scope: Scope) -> UnitInputs:
    """In `merge(secrets, {...})` the secrets are unknown, and what follows them is not."""
    if not isinstance(expression, FunctionCall) or expression.name != "merge" or expression.expand_last:
        return UnitInputs.of(evaluate(expression, scope))
    inputs = UnitInputs()
    for argument in expression.arguments:
        inputs = inputs.under(evaluate_inputs(argument, scope))
    return inputs


def _deep_merged(lower: Value, upper: Value) -> Value:
    lower, upper = lower.forced(), upper.forced()
    marks = lower.marks | upper.marks
    if not isinstance(upper.data, list | dict):
        return upper
    if lower.data is UNKNOWN:
        return unknown_from(lower, upper)
    if isinstance(lower.data, list) and isinstance(upper.data, list):
        return Value([*lower.data, *upper.data], marks)
    if isinstance(lower.data, dict) and isinstance(upper.data, dict):
        both = lower.data.keys() & upper.data.keys()
        joined = {key: _deep_merged(lower.data[key], upper.data[key]) for key in both}
        return Value({**lower.data, **upper.data, **joined}, marks)
    return upper
