"""What keeps a harm from being certain."""

from collections.abc import Iterator

from auditor.predict.harms import Failure, Harm
from auditor.predict.simulate.order import Step
from auditor.predict.simulate.simulation import Group, Simulation
from auditor.services.effects import effects_of

_RACE = "its steps come in the worse order, which Terraform leaves to chance"
_MAYBE_A_RACE = "no dependency that hides behind a local orders its steps (--tf-dir would tell)"


def mark_race(harm: Harm, group: Group, simulation: Simulation) -> None:
    """The harm comes in only some orders. An edge that may hide behind a local is no proof of a race."""
    hiding = (s for s in group.steps if not s.destroys and s.apply.dependencies.hides_dependencies(s.change))
    harm.race = not any(_could_precede(other, step, simulation) for step in hiding for other in group.steps)
    harm.conditions += (_RACE if harm.race else _MAYBE_A_RACE,)


def _could_precede(other: Step, step: Step, simulation: Simulation) -> bool:
    """A hidden reference can lead only to a write, and so orders only that and what precedes it."""
    if other is step or other.follows(step) or step.follows(other):
        return False
    writes = (
        write for write in simulation.steps if not write.destroys and write.change.block != step.change.block
    )
    return any((write is other or write.follows(other)) and not write.follows(step) for write in writes)


def assumed_by(group: Group, simulation: Simulation) -> tuple[str, ...]:
    """What was supposed in order to play the group at all."""
    clauses = [simulation.scenario.condition] if simulation.scenario.condition else []
    clauses += (clause for step in group.steps for clause in step.change.assumptions)
    return tuple(dict.fromkeys(clauses))


def assumptions(harm: Harm, group: Group, simulation: Simulation) -> Iterator[str]:
    yield from assumed_by(group, simulation)
    if isinstance(harm, Failure) and harm.destroying and _may_really_come_later(harm, simulation):
        yield f"{harm.change.address} does not have create_before_destroy"


def _may_really_come_later(failure: Failure, simulation: Simulation) -> bool:
    """Whether a destroy precedes writes that matter only for want of evidence of create-before-destroy."""
    if failure.change.create_first is not None:
        return False
    early = [
        step for step in simulation.owners_after.steps_of[failure.change] if step.destroys and not step.last
    ]
    writes = (step for step in simulation.steps if not step.destroys and effects_of(step.change))
    return any(write.follows(destroy) for write in writes for destroy in early)
