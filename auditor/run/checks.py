"""Run the simulator and the checks. One that crashes makes the audit incomplete and stops no other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from auditor.checks.base import Check, Evidence
from auditor.inventory.fetch import Need
from auditor.inventory.inventory import Inventory
from auditor.model.errors import TfauditError, fault_of
from auditor.model.finding import Finding
from auditor.model.report import Problem
from auditor.predict.predictions import Predictions
from auditor.run.prepare import foresee

_BUG = "This is a fault in tfaudit or in a check of your own: please report it."


@dataclass
class Examination:
    findings: list[Finding] = field(default_factory=list)
    crashes: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def needs_of(checks: Sequence[Check]) -> set[Need]:
    return {need for check in checks for need in check.needs}


def examine(inventory: Inventory, checks: Sequence[Check]) -> Examination:
    result, predictions = Examination(), Predictions()
    try:
        predictions = foresee(inventory) if Need.FORECASTS in needs_of(checks) else predictions
    except TfauditError:
        raise
    except Exception as error:
        result.crashes.append(_crash("The simulator", error, None))
    evidence = Evidence(inventory, predictions)
    for check in checks:
        try:
            result.findings += [replace(found, check=check.slug) for found in check.run(evidence)]
        except Exception as error:
            result.crashes.append(_crash(f"The check {check.slug}", error, check.slug))
    result.notes += _safe_orders(predictions)
    return result


def _crash(who: str, error: Exception, check: str | None) -> Problem:
    return Problem(message=f"{who} crashed ({fault_of(error)}).", fix=_BUG, check=check)


def _safe_orders(predictions: Predictions) -> Iterator[str]:
    for forecast in predictions.next_applies:
        if forecast.safe_order:
            yield f"The safe order of the plans is {', then '.join(forecast.safe_order)}."
