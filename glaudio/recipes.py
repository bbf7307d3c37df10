"""How settings are asked for: a recipe file, with keywords or flags over it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic_core import to_jsonable_python
from ruamel.yaml import YAML

from glaudio.documents import MOST_BYTES, load_yaml
from glaudio.errors import GLAudioError, suggestion
from glaudio.outputs import first_bytes
from glaudio.settings import FOR_THE_RUN, RECIPE_SECTIONS, SELECTION, TABLE_LEARNERS, Section

S = TypeVar("S", bound=Section)
DECODERS_OWN = ("depth", "activation", "direction", "dt", "decoder_options", "members")
"""A recipe's values for these go with its decoder, when a flag swaps that for another."""


def read_recipe(path: Path) -> dict[str, dict[str, Any]]:
    """A recipe's sections, with every key checked, also in sections that the caller will not use."""
    document = load_yaml(first_bytes(path.expanduser(), MOST_BYTES + 1), str(path)) or {}
    sections = _keyed(document, RECIPE_SECTIONS, f"{path}")
    return {
        name: _keyed(values or {}, RECIPE_SECTIONS[name].model_fields, f"section '{name}' of {path}")
        for name, values in sections.items()
    }


def write_recipe(path: Path, sections: Mapping[str, Mapping[str, Any]], comment: str) -> None:
    with path.open("w", encoding="utf-8") as stream:
        stream.writelines(f"# {line}\n" for line in comment.splitlines())
        YAML().dump(to_jsonable_python(sections), stream)


def keywords(arguments: Mapping[str, Any], *sections: type[Section]) -> dict[str, Any]:
    """A public function's ``locals()`` as options: its ``**options``, and those of its keywords that are settings."""
    names = [name for section in sections for name in section.model_fields if arguments.get(name) is not None]
    return {name: arguments[name] for name in names} | arguments["options"]


def _keyed(values: object, known: Mapping[str, Any], place: str) -> dict[str, Any]:
    """``values`` under their proper keys: ``Step-Size`` is ``step_size``."""
    if not isinstance(values, dict):
        raise GLAudioError(f"Expected 'key: value' lines in {place}, with keys such as {next(iter(known))!r}.")
    keyed = {}
    for key, value in values.items():
        name = str(key).strip().lower().replace("-", "_")
        if name not in known:
            raise GLAudioError(f"Unknown key {key!r} in {place}. {suggestion(name, known)}")
        if name in keyed:
            raise GLAudioError(f"The key {name!r} appears twice in {place}. Remove one.")
        keyed[name] = value
    return keyed


class Request:
    """What a caller asked for: keyword arguments over a recipe. ``None`` leaves a setting as it is."""

    def __init__(self, recipe: Any, options: Mapping[str, Any], *accepted: type[Section]) -> None:
        known = [name for section in accepted for name in section.model_fields]
        if unknown := [name for name in options if name not in known]:
            raise GLAudioError(f"Unknown setting {unknown[0]!r}. {suggestion(unknown[0], known)}")
        self._recipe = read_recipe(Path(recipe)) if recipe else {}
        self._options = options
        model = self._recipe.get("model", {})
        if options.get("decoder") in TABLE_LEARNERS and options["decoder"] != model.get("decoder"):
            training = self._recipe.get("training", {})  # Little of a network's recipe applies.
            self._recipe["model"] = {name: model[name] for name in model.keys() & SELECTION}
            self._recipe["training"] = {name: training[name] for name in training.keys() & FOR_THE_RUN}
        elif options.get("decoder") not in (None, model.get("decoder", options.get("decoder"))):
            self._recipe["model"] = {name: value for name, value in model.items() if name not in DECODERS_OWN}

    def given(self, section: type[Section]) -> dict[str, Any]:
        layers = [values for name, values in self._recipe.items() if RECIPE_SECTIONS[name] is section]
        return {
            name: value
            for layer in (*layers, self._options)
            for name, value in layer.items()
            if name in section.model_fields and value is not None
        }

    def __getitem__(self, section: type[S]) -> S:
        return section.of(self.given(section))
