"""A recorded batch, and each scenario cut out of it as if it had been applied alone."""

import json
import lzma
from dataclasses import asdict, dataclass
from pathlib import Path

from tests.lab import rig

from . import logs, outages, truth
from .hands import Json
from .scenario import owner

STAGES = ("change", "rerun")
"""The edit's first apply, and the next, which meets whatever the first one left."""


@dataclass
class Trial:
    """One apply of one scenario: what an audit was given before it, and what then happened."""

    batch: str
    stage: str
    rig: str
    scenario: Json
    root: str
    state: Json
    plan: Json
    world: Json
    state_after: Json
    world_after: Json
    steps: str
    happened: Json

    @property
    def name(self) -> str:
        return f"{self.batch} {self.scenario['id']} {self.stage}"

    def files(self) -> dict[str, str]:
        """What an audit is given, by path."""
        config = {"main.tf": self.root, ".terraform.lock.hcl": rig.lock_file(self.rig)} | self.scenario[
            "after"
        ]
        given = {"terraform.tfstate": json.dumps(self.state), "plan.json": json.dumps(self.plan)}
        return given | {f"config/{path}": text for path, text in config.items()}


def _read(path: Path) -> Json:
    return json.loads(path.read_text())


def _state_of(name: str, state: Json) -> Json:
    return state | {"resources": [each for each in state["resources"] if owner(each.get("module")) == name]}


def _values_of(name: str, values: Json) -> Json:
    modules = values["root_module"].get("child_modules", [])
    return {"root_module": {"child_modules": [each for each in modules if owner(each["address"]) == name]}}


def _plan_of(name: str, plan: Json) -> Json:
    cut = plan | {"planned_values": _values_of(name, plan["planned_values"])}
    cut["prior_state"] = plan["prior_state"] | {"values": _values_of(name, plan["prior_state"]["values"])}
    for key in plan.keys() & {"resource_changes", "resource_drift", "relevant_attributes"}:
        cut[key] = [each for each in plan[key] if owner(each.get("address") or each["resource"]) == name]
    calls, providers = (
        plan["configuration"]["root_module"]["module_calls"],
        plan["configuration"]["provider_config"],
    )
    cut["configuration"] = {
        "provider_config": {key: each for key, each in providers.items() if owner(key) in ("", name)},
        "root_module": {"module_calls": {name: calls[name]}},
    }
    return cut


def _worlds(folder: Path, names: list[str]) -> dict[str, Json]:
    """Each scenario's part of a world. An object is known by its name, or by its id in the state."""
    saved, holders = _read(folder / "world.json"), {}
    for resource in _read(folder / "terraform.tfstate")["resources"]:
        for instance in resource["instances"]:
            holders[instance["attributes"].get("id")] = owner(resource.get("module"))
    parts: dict[str, Json] = {name: {account: {} for account in saved["accounts"]} for name in names}
    for account, kinds in saved["accounts"].items():
        for event in kinds.pop("events", []):
            if (name := owner(json.dumps(event["requestParameters"]))) in parts:
                parts[name][account].setdefault("events", []).append(event)
        for kind, items in kinds.items():
            for key, item in items.items():
                holder = owner(json.dumps([key, item])) or holders.get(key)
                for name in parts.keys() & {holder} if holder else parts:
                    parts[name][account].setdefault(kind, {})[key] = item
    return {name: saved | {"accounts": accounts} for name, accounts in parts.items()}


def cut(folder: Path) -> list[Trial]:
    """The trials of a recording. A rerun that plans nothing is none, nor is an apply that was cut short."""
    about, trials = _read(folder / "batch.json"), []
    churn = truth.churn(folder, about["rejected"])
    for stage in STAGES:
        before, after = folder / stage, folder / stage / "after"
        plan, log = _read(before / "plan.json"), list(logs.events((before / "apply.jsonl").read_text()))
        names = list(plan["configuration"]["root_module"]["module_calls"])
        worlds = _worlds(before, names), _worlds(after, names)
        states = _read(before / "terraform.tfstate"), _read(after / "terraform.tfstate")
        failed, steps = logs.failed(log), logs.steps(log)
        for name in names:
            failures = truth.of(name, failed)
            trial = Trial(
                batch=folder.name,
                stage=stage,
                rig=about["rig"],
                scenario=about["scenarios"][name],
                root=about["root"],
                state=_state_of(name, states[0]),
                plan=_plan_of(name, plan),
                world=worlds[0][name],
                state_after=_state_of(name, states[1]),
                world_after=worlds[1][name],
                steps="".join(f"{line}\n" for line in steps if owner(line) == name),
                happened={"fail": failures, "churn": None if failures else churn(name)},
            )
            trial.happened |= truth.happened(trial)
            trial.happened |= outages.happened(trial)
            if (stage == "change" or trial.happened["planned"]) and not truth.cut_short(trial):
                trials.append(trial)
    return trials


def save(trials: list[Trial], path: Path) -> None:
    path.write_bytes(lzma.compress(json.dumps(list(map(asdict, trials))).encode()))


def load(path: Path) -> list[Trial]:
    """From a recording's folder, or from the file that `save` wrote."""
    if path.is_dir():
        return cut(path)
    return [Trial(**each) for each in json.loads(lzma.decompress(path.read_bytes()))]
