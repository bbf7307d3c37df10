"""A search's finished trials, as lines of JSON in a file that is only ever replaced whole."""

import json
from contextlib import suppress
from pathlib import Path

import optuna
from optuna.distributions import distribution_to_json, json_to_distribution
from optuna.trial import FrozenTrial, TrialState

from glaudio.outputs import Kind, exported, require_replaceable

JOURNAL = Kind.starting("a journal of trials", rb"\{")


class Journal:
    """Lines of other studies are kept. A trial that was cut short leaves none, and so is drawn again as it was."""

    def __init__(self, path: Path, name: str, sign: int) -> None:
        require_replaceable(path, JOURNAL)
        self._path, self._name = path, name
        self._lines = path.read_bytes().splitlines() if path.exists() else []
        self.study = optuna.create_study(direction="maximize" if sign > 0 else "minimize")
        for line in self._lines:
            with suppress(ValueError, KeyError, TypeError):  # A damaged line is a trial to run again.
                if (entry := json.loads(line))["study"] == name and entry["number"] == len(self.study.trials):
                    self.study.add_trial(_trial_from(entry))

    def add(self, trial: FrozenTrial) -> None:
        entry = {"study": self._name, "number": trial.number, "value": trial.value, "params": trial.params}
        entry["distributions"] = {name: distribution_to_json(own) for name, own in trial.distributions.items()}
        self._lines.append(json.dumps(entry | {"notes": trial.user_attrs}).encode())
        with exported(self._path, JOURNAL) as partial:
            partial.write_bytes(b"\n".join([*self._lines, b""]))


def _trial_from(entry: dict) -> FrozenTrial:
    return optuna.trial.create_trial(
        state=TrialState.PRUNED if entry["value"] is None else TrialState.COMPLETE,
        value=entry["value"],
        params=entry["params"],
        distributions={name: json_to_distribution(text) for name, text in entry["distributions"].items()},
        user_attrs=entry["notes"],
    )
