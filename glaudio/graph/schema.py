"""What a graph's numbers mean: its task, its targets, and the columns behind its channels."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, model_validator

Task = Literal["none", "multiclass", "binary", "multilabel", "regression"]
Level = Literal["node", "graph"]


class Column(BaseModel):
    """An input column: a number is one channel, a category is one-hot, a vector is ``size`` channels."""

    model_config = ConfigDict(frozen=True)

    name: str
    kind: Literal["number", "category", "vector"] = "number"
    categories: tuple[str, ...] = ()
    size: int = 1
    fill: float | None = None

    @property
    def width(self) -> int:
        return len(self.categories) if self.kind == "category" else self.size

    @property
    def channels(self) -> list[str]:
        if self.kind == "category":
            return [f"{self.name}={category}" for category in self.categories]
        return [self.name] if self.kind == "number" else [f"{self.name}{i}" for i in range(self.size)]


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
    def width(self) -> int:
        return sum(column.width for column in self.columns)

    @property
    def channels(self) -> list[str]:
        return [channel for column in self.columns for channel in column.channels]

    @property
    def has_one_class(self) -> bool:
        """Whether each item belongs to exactly one class."""
        return self.task in ("multiclass", "binary")
