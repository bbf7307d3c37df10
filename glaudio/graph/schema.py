"""What a graph's numbers mean: its task, its targets, and the columns behind its channels."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, model_validator

Task = Literal["none", "multiclass", "binary", "multilabel", "regression"]
Level = Literal["node", "graph"]

DATE_PARTS = ("days", "season_sin", "season_cos", "weekday", "hour")


class Column(BaseModel):
    """An input column. A number is one channel, a category is one-hot, and a vector is ``size`` channels.

    Text has a channel for each word in ``categories``, and a date one for each of the `DATE_PARTS`.
    """

    model_config = ConfigDict(frozen=True)

    name: str
    kind: Literal["number", "category", "vector", "text", "date"] = "number"
    categories: tuple[str, ...] = ()
    size: int = 1
    fill: float | None = None
    rarities: tuple[float, ...] = ()
    """Each word's inverse document frequency."""
    day_first: bool | None = None
    """How dates such as 01/02/2026 were read, if the column had any."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.kind == "text" and len(self.rarities) != len(self.categories):
            raise ValueError("the words and their weights differ in number")
        return self

    @property
    def width(self) -> int:
        if self.kind == "date":
            return len(DATE_PARTS)
        return len(self.categories) if self.kind in ("category", "text") else self.size

    @property
    def channels(self) -> list[str]:
        if self.kind == "category":
            return [f"{self.name}={category}" for category in self.categories]
        if self.kind in ("text", "date"):
            return [f"{self.name}:{part}" for part in (self.categories if self.kind == "text" else DATE_PARTS)]
        return [self.name] if self.kind == "number" else [f"{self.name}{i}" for i in range(self.size)]

    @property
    def is_counted(self) -> bool:
        """Whether its channels are only summed over a node's edges. Numbers are averaged too."""
        return self.kind == "category"


class Schema(BaseModel):
    model_config = ConfigDict(frozen=True)

    task: Task = "none"
    level: Level = "node"
    targets: tuple[str, ...] = ()
    classes: tuple[tuple[str, ...], ...] = ()
    """The class names of each target, in index order. Empty for regression."""
    columns: tuple[Column, ...] = ()
    source: Literal["arrays", "tables", "molecules"] = "arrays"
    id_column: str | None = None
    smiles_column: str | None = None
    edge_columns: tuple[Column, ...] = ()
    """What the edges carry. It is folded into `edge_channels`, which follow the nodes' own."""
    directed: bool = False
    graph_column: str | None = None
    extras: tuple[Column, ...] = ()
    """Values of a whole graph. They skip the wave."""
    descriptors: tuple[str, ...] = ()
    """RDKit's names for a molecule's further values, which follow the ``extras``."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        counts = [len(names) for names in self.classes]
        fits = {
            "none": not self.targets and not counts,
            "regression": bool(self.targets) and not counts,
            "binary": len(self.targets) == 1 and counts == [2],
            "multiclass": len(self.targets) == len(counts) == 1 and counts[0] >= 2,
            "multilabel": bool(self.targets) and counts == [2] * len(self.targets),
        }
        if not fits[self.task]:
            raise ValueError(f"the targets and classes do not fit a {self.task} task")
        return self

    @property
    def own_width(self) -> int:
        """The channels that come from the nodes' own columns."""
        return sum(column.width for column in self.columns)

    @property
    def width(self) -> int:
        return self.own_width + len(self.edge_channels)

    @property
    def channels(self) -> list[str]:
        return [channel for column in self.columns for channel in column.channels] + self.edge_channels

    @property
    def edge_channels(self) -> list[str]:
        """For each side: the count of edges if it is directed, every channel's sum, then the numbers' means."""
        names = []
        for side in ("in", "out") if self.directed else ("edges",):
            names += [f"{side}:count"] * self.directed
            for column in self.edge_columns:
                names += [f"{side}:{name}{'' if column.is_counted else ':sum'}" for name in column.channels]
            names += [f"{side}:{name}:mean" for c in self.edge_columns if not c.is_counted for name in c.channels]
        return names

    @property
    def extra_channels(self) -> list[str]:
        return [channel for column in self.extras for channel in column.channels] + list(self.descriptors)

    @property
    def label_channels(self) -> tuple[list[str], list[str]]:
        """The channels of played labels: their values, and then whether each is known."""
        if self.task == "multiclass":
            return [f"label:{self.targets[0]}={name}" for name in self.classes[0]], ["has_label"]
        flags = ["has_label"] if len(self.targets) == 1 else [f"has_label:{name}" for name in self.targets]
        return [f"label:{name}" for name in self.targets], flags

    @property
    def has_one_class(self) -> bool:
        """Whether each item belongs to exactly one class."""
        return self.task in ("multiclass", "binary")

    @property
    def version(self) -> int:
        """The oldest format version that holds it."""
        is_new = any(column.kind in ("text", "date") for column in self.columns) or self.graph_column
        return 2 if is_new or self.edge_channels or self.extra_channels else 1
