"""YAML from a user, within limits. A few lines of aliases can stand for gigabytes."""

from dataclasses import dataclass
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.events import AliasEvent, CollectionEndEvent, CollectionStartEvent, ScalarEvent

from glaudio.errors import GLAudioError, size

MOST_BYTES, MOST_DEPTH = 10**6, 20
"""The size holds for the text, and for its values once the aliases are written out."""


@dataclass
class Extent:
    size: int = 0
    depth: int = 0


def load_yaml(text: bytes | str, origin: str) -> Any:
    try:
        _require_modest(text, origin)
        return YAML(typ="safe").load(text)
    except GLAudioError:
        raise
    except (YAMLError, ValueError, TypeError) as error:
        raise GLAudioError(f"{origin} is not valid YAML: {' '.join(str(error).split())[:300]}") from None


def _require_modest(text: bytes | str, origin: str) -> None:
    too_large = GLAudioError(f"{origin} has over {size(MOST_BYTES)} with its aliases written out, which is the limit.")
    if len(text) > MOST_BYTES:
        raise too_large
    total, anchors, opened = 0, dict[str | None, Extent](), [(None, Extent())]
    for event in YAML(typ="safe", pure=True).parse(text):
        if isinstance(event, CollectionStartEvent):
            anchors[event.anchor] = Extent(MOST_BYTES)  # An alias within it would have no end.
            opened.append((event.anchor, Extent()))
            own = Extent(1)
            total += 1
        elif isinstance(event, CollectionEndEvent):
            anchor, inner = opened.pop()
            own = anchors[anchor] = Extent(inner.size, inner.depth + 1)
        elif isinstance(event, ScalarEvent | AliasEvent):
            if isinstance(event, ScalarEvent):
                anchors[event.anchor] = Extent(1 + len(event.value))
            own = anchors.get(event.anchor, Extent())
            total += own.size
        else:
            continue
        parent = opened[-1][1]
        parent.size, parent.depth = parent.size + own.size, max(parent.depth, own.depth)
        if total > MOST_BYTES:
            raise too_large
        if len(opened) + own.depth > MOST_DEPTH:
            raise GLAudioError(f"{origin} is nested over {MOST_DEPTH} deep, which is the limit.")
