"""Every setting, declared once. Flags, keyword arguments, recipes and file attributes derive from here.

A default of ``None`` means that the value is chosen from the data.
"""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeAlias

from pydantic import (
    BaseModel,
    BeforeValidator,
    ByteSize,
    ConfigDict,
    Field,
    ValidationError,
    WrapValidator,
    model_validator,
)

from glaudio.errors import GLAudioError

if TYPE_CHECKING:
    from os import PathLike

    from pandas import DataFrame

WIDE = 128
"""Inputs with more channels than this, such as bags of words, get defaults of their own."""


def _folded(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _names(value: object) -> object:
    return tuple(map(str, value)) if isinstance(value, list | tuple) else (str(value),)


def _path_or_data(value: Any, as_path: Callable[[Any], Path]) -> Any:
    """A DataFrame or an array passes as it is."""
    return value if hasattr(value, "shape") else as_path(value).expanduser()


def _smiles_as_table(value: object) -> object:
    """A list, an array or a Series of SMILES, as a DataFrame."""
    if not (isinstance(value, list | tuple) or getattr(value, "ndim", None) == 1):
        return value
    import pandas as pd

    return pd.DataFrame({"smiles": value}, dtype=object)


def _separator_name(value: object) -> object:
    names = {",": "comma", ";": "semicolon", "|": "bar", "\t": "tab", "\\t": "tab", " ": "space"}
    return names.get(value, _folded(value)) if isinstance(value, str) else value


Source: TypeAlias = "str | PathLike[str] | DataFrame"
"""A table, as a program passes it."""
AnyCase = BeforeValidator(_folded)
ColumnName = Annotated[str, Field(coerce_numbers_to_str=True)]
Names = Annotated[tuple[str, ...], BeforeValidator(_names)]
PathOrData = Annotated[Path, WrapValidator(_path_or_data)]
Separator = Annotated[Literal["comma", "semicolon", "tab", "bar", "space"], BeforeValidator(_separator_name)]
Repeated = Annotated[Literal["refuse", "sum", "mean", "max"], AnyCase]
Method = Annotated[Literal["chebyshev", "spectral", "leapfrog", "verlet", "hops"], AnyCase]
Laplacian = Annotated[Literal["renormalized", "random-walk", "normalized", "combinatorial"], AnyCase]
Activation = Annotated[Literal["relu", "leaky_relu", "gelu", "tanh"], AnyCase]
Direction = Annotated[Literal["forward", "backward", "both"], AnyCase]
Scale = Annotated[Literal["auto", "none", "rows", "standard", "quantile"], AnyCase]
Layout = Annotated[Literal["samples", "compact"], AnyCase]
Fill = Annotated[Literal["mean", "median", "zero"], AnyCase]
SplitKind = Annotated[Literal["random", "scaffold", "balanced-scaffold", "time"], AnyCase]
Metric = Annotated[Literal["accuracy", "f1", "roc_auc", "average_precision", "mae", "rmse", "r2"], AnyCase]
Fold = Annotated[Annotated[int, Field(ge=0)] | Literal["all"], AnyCase]
TaskRequest = Annotated[Literal["auto", "classification", "multiclass", "binary", "multilabel", "regression"], AnyCase]


def _setting(default: Any, description: str, **limits: Any) -> Any:
    return Field(default, description=description, **limits)


def _differs(value: Any, default: Any) -> bool:
    """A DataFrame cannot be compared with ``None``."""
    return value is not None and (default is None or value != default)


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, validate_default=True)

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """Validate ``values``, with a one-line error."""
        try:
            return cls(**values)
        except ValidationError as error:
            problem = error.errors()[0]
        if not problem["loc"]:
            raise GLAudioError(str(problem["ctx"]["error"]))
        name = str(problem["loc"][0])
        raise GLAudioError(f"{flag(name)} cannot be {problem['input']!r}. {problem['msg']}.")

    def but(self, **changes: Any) -> Self:
        return self.of(dict(self) | changes)

    def forbid(self, names: Iterable[str], reason: str) -> None:
        """Refuse any of these settings that is not at its default, since it would have no effect."""
        changes = self.changes()
        for name in names:
            if name in changes:
                raise GLAudioError(f"{flag(name)} does not apply {reason}. Leave it out.")

    def changes(self) -> dict[str, Any]:
        """The settings that are not at their defaults."""
        defaults = type(self)()
        return {name: value for name, value in self if _differs(value, getattr(defaults, name))}

    def filled(self, **defaults: Any) -> Self:
        """A copy in which settings that are still open take these values."""
        return self.but(**{name: value for name, value in defaults.items() if getattr(self, name) is None})


class DataSettings(Section):
    dataset: str | None = _setting(None, "A named data set.")
    data_dir: Path = _setting("data/raw", "Where named data sets are kept.")
    edges: PathOrData | None = _setting(None, "An edge list, a sparse matrix, or a GraphML, GML or GEXF file.")
    nodes: PathOrData | None = _setting(None, "A node table: identifier, features, targets and an optional split.")
    features: PathOrData | None = _setting(
        None, "A .npy or sparse .npz file of more features, with a row for each node."
    )
    graphs: PathOrData | None = _setting(None, "A table of graphs: the --graph-column, targets and an optional split.")
    molecules: Annotated[PathOrData | None, BeforeValidator(_smiles_as_table)] = _setting(
        None, "A table with a SMILES column, or a .smi or SDF file."
    )
    target: Names = _setting((), "A column to predict, or 'all'. Repeat for several.")
    task: TaskRequest = _setting("auto", "How to read the targets.")
    id_column: ColumnName | None = _setting(None, "The identifier column. Default: the one that matches the edges.")
    from_column: ColumnName | None = _setting(None, "The column of each edge's first end. Default: found.")
    to_column: ColumnName | None = _setting(None, "The column of its other end.")
    smiles_column: str | None = _setting(None, "The SMILES column. Default: found by its name or contents.")
    weight_column: str | None = _setting(None, "The edge list's weight column, or 'none'. Default: found by name.")
    repeated: Repeated = _setting("refuse", "How to merge the weights of an edge that is listed more than once.")
    exact_ids: bool | None = _setting(None, "Whether 2 and 2.0 are different nodes. Default: detected.")
    ignore: Names = _setting((), "A node column to leave out. Repeat for several.")
    categorical: Names = _setting((), "A node column to read as categories. Repeat for several.")
    text: Names = _setting((), "A column of free text, to read as TF-IDF. Repeat for several.")
    date: Names = _setting((), "A column of dates. Repeat for several.")
    edge_feature: Names = _setting((), "An edge column to fold into its nodes' channels, or 'all'. Repeat for several.")
    directed: bool = _setting(False, "Give incoming and outgoing edges channels of their own.")
    graph_column: ColumnName | None = _setting(None, "The column that says which graph a node belongs to.")
    extra: Names = _setting((), "A column of values of a whole graph or molecule. Repeat for several.")
    bonds: bool = _setting(False, "Add channels for bond order, conjugation, rings, E/Z and chirality.")
    descriptors: bool = _setting(False, "Add RDKit's descriptors and Morgan counts of each whole molecule.")
    fill_missing: Fill | None = _setting(None, "Fill empty numeric feature cells. Default: refuse them.")
    guess_columns: bool = _setting(
        False, "Read columns of dates and of free text as such, leave out identifiers, and fill gaps with the median."
    )
    skip_invalid: bool = _setting(False, "Leave out SMILES that do not parse.")
    split: SplitKind | None = _setting(None, "Make a new split. Default: the table's 'split' column, else random.")
    time_column: ColumnName | None = _setting(None, "The dates or numbers that order a split by time.")
    folds: int | None = _setting(None, "Make this many splits, for cross-validation.", ge=2, le=100)
    split_seed: int = _setting(0, "Seed of a new split.", ge=0)
    edge_header: bool | None = _setting(None, "Whether the edge list has a header. Default: detected.")
    node_header: bool | None = _setting(None, "Whether the node table has a header. Default: detected.")
    molecule_header: bool | None = _setting(None, "Whether the molecules' table has a header. Default: detected.")
    separator: Separator | None = _setting(None, "What separates a text table's cells. Default: detected.")
    sheet: ColumnName | None = _setting(None, "A workbook's sheet of edges or molecules. Default: the only one.")
    node_sheet: ColumnName | None = _setting(None, "A workbook's sheet of nodes.")
    decimal: Literal[".", ","] | None = _setting(None, "The tables' decimal mark. Default: detected.")
    encoding: str = _setting("utf-8", "The tables' text encoding.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.split == "time" and not self.time_column:
            raise ValueError("--split time needs --time-column, the column that says when each item is from.")
        if self.time_column and self.split not in (None, "time"):
            raise ValueError(f"--time-column does not apply to --split {self.split}. Leave one out.")
        return self

    @property
    def new_split(self) -> str | None:
        """The kind of split that was asked for in place of the table's own."""
        return self.split or ("time" if self.time_column else "random" if self.folds else None)


class SignalSettings(Section):
    method: Method = _setting("chebyshev", "How the wave is computed.")
    steps: int = _setting(16, "Time steps. The signal has one sample more.", ge=1, le=10_000)
    step_size: float | None = _setting(None, "Time between samples. Default: 1/sqrt(bound on lambda_max).", gt=0)
    laplacian: Laplacian = _setting("renormalized", "The operator.")
    shift: bool = _setting(False, "Add the identity to the operator (the paper's self loops).")
    scale: Scale = _setting(
        "auto", "Scale features to unit-length rows, standardise each channel, or make each normal by its quantiles."
    )
    channels: int | None = _setting(None, "Project wide features onto this many singular vectors.", ge=1, le=4096)
    play_labels: bool = _setting(False, "Spread the training labels too, so that no node hears its own.")
    fold: int | None = _setting(None, "The fold whose training labels are played. Default: 0.", ge=0)
    structure: Annotated[Literal["auto", "none", "degree", "echo"], AnyCase] = _setting(
        "auto", "Channels to append: the degree, or the degree and each node's echo."
    )
    modes: int | None = _setting(None, "Eigenpairs per component, for the spectral method.", ge=1)
    remainder: Annotated[Literal["chebyshev", "drop"], AnyCase] = _setting(
        "chebyshev", "What becomes of the input that the modes miss."
    )
    tolerance: float = _setting(1e-6, "Accuracy of Chebyshev series and of the compact basis.", ge=1e-12, le=0.1)
    layout: Layout = _setting("samples", "Store samples, or coefficients in a small basis of time functions.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.method == "hops" and (self.shift or self.laplacian == "combinatorial"):
            raise ValueError("--method hops needs a --laplacian other than combinatorial, without --shift.")
        if self.method != "spectral" and (self.modes or self.remainder == "drop"):
            raise ValueError("--modes and --remainder apply to eigendecomposition only. Add --method spectral.")
        if self.fold is not None and not self.play_labels:
            raise ValueError("--fold says whose labels are played. Add --play-labels, or leave it out.")
        if self.remainder == "drop" and not self.modes:
            raise ValueError("--remainder drop needs --modes, the number of modes to keep.")
        return self


class ModelSettings(Section):
    decoder: str = _setting(
        "auto",
        "auto, mlp, window, rnn, lstm, gru, cornn, oscillator, transformer, ssm, trees, gp, blend, or module:Class.",
    )
    members: tuple[dict[str, Any], ...] = _setting(
        (), "A blend's learners: each one's model and training settings, and its share.", max_length=64
    )
    width: int | None = _setting(None, "The decoder's width.", ge=1, le=16_384)
    depth: int | None = _setting(None, "The decoder's layers.", ge=0, le=256)
    activation: Activation | None = _setting(None, "The decoder's non-linearity.")
    direction: Direction | None = _setting(None, "The order in which a recurrent decoder reads.")
    dt: float | None = _setting(None, "The time step of oscillator and cornn.", gt=0)
    decoder_options: dict[str, Any] = _setting({}, "More arguments for the decoder's class, as NAME=VALUE.")
    embedding: Annotated[Literal["none", "linear", "separate", "nonlinear"], AnyCase] | None = _setting(
        None, "From channels to the decoder: as they are, one matrix, a matrix per sample, or two layers."
    )
    embedding_width: int | None = _setting(None, "The embedding's width. Default: --width.", ge=1, le=16_384)
    normalize: Annotated[Literal["none", "standard", "whiten"], AnyCase] | None = _setting(
        None, "Standardise each sample of each channel, or also decorrelate the samples."
    )
    dropout: float | None = _setting(None, "Dropout after the embedding and in the decoder.", ge=0, lt=1)
    input_dropout: float | None = _setting(None, "Dropout on input channels.", ge=0, lt=1)
    gate: bool | None = _setting(None, "Learn a gain for each channel, which weight decay closes on useless ones.")
    samples: int | None = _setting(None, "Read only this many samples. Default: all.", ge=1)
    stride: int = _setting(1, "Read every n-th sample.", ge=1)
    windows: int | None = _setting(
        None,
        "Read sample 0 and Gaussian windows that span the duration, this many in all; 0 reads samples.",
        ge=0,
        le=64,
    )
    pooling: Annotated[Literal["sum", "mean"], AnyCase] = _setting("sum", "From nodes to a graph.")
    head_depth: int | None = _setting(None, "Hidden layers before the output.", ge=0, le=16)
    gcn_layers: int = _setting(0, "Layers of a GCN branch beside the signal: the paper's hybrid.", ge=0, le=64)
    gcn_width: int = _setting(40, "The GCN branch's width.", ge=1, le=16_384)
    walk_steps: int = _setting(16, "Length of the GCN branch's random-walk encoding.", ge=0, le=256)

    def chosen_samples(self, count: int) -> range:
        """Those that are read of a signal with this many."""
        chosen = range(0, count, self.stride)[: self.samples]
        if len(chosen) < (self.samples or 1):
            raise GLAudioError(
                f"At stride {self.stride} the signal has {len(chosen)} samples, not {self.samples}. "
                "Lower --samples, or encode more --steps."
            )
        return chosen


class TrainingSettings(Section):
    epochs: int | None = _setting(None, "Passes over the training items.", ge=1)
    batch_size: int | None = _setting(None, "Nodes or graphs in a step.", ge=1)
    optimizer: Annotated[Literal["adam", "adamw"], AnyCase] | None = _setting(None, "The optimiser.")
    learning_rate: float | None = _setting(None, "The peak learning rate.", gt=0)
    weight_decay: float | None = _setting(None, "An L2 penalty under adam, decoupled decay under adamw.", ge=0)
    schedule: Annotated[Literal["cosine", "plateau", "constant"], AnyCase] | None = _setting(
        None, "How the learning rate falls."
    )
    plateau_patience: int = _setting(10, "Epochs without a better validation loss before the rate halves.", ge=0)
    min_learning_rate: float = _setting(1e-4, "The plateau schedule's floor.", ge=0)
    patience: int | None = _setting(None, "Stop after this many epochs without a better one; 0 never stops.", ge=0)
    keep: Annotated[Literal["best", "lowest-loss", "last"], AnyCase] = _setting(
        "best", "The epoch to keep: best validation score, lowest validation loss, or the last."
    )
    clip: float | None = _setting(None, "Largest gradient norm; 0 does not clip.", ge=0)
    consistency: float = _setting(0, "Weight of the consistency loss on nodes outside the training split.", ge=0)
    consistency_temperature: float = _setting(0.5, "Sharpening of the consistency target.", gt=0, le=1)
    consistency_batch_size: int = _setting(256, "Unlabelled nodes in a step.", ge=1)
    seed: int = _setting(0, "The first seed.", ge=0, lt=2**62)
    repeats: int = _setting(1, "Seeds to run, counting up from --seed.", ge=1)
    fold: Fold = _setting(0, "The split to use: its number, or 'all'.")
    metric: Metric | None = _setting(None, "The score to choose by and to report. Default: by the task.")
    balance: bool = _setting(False, "Weight the loss so that every class counts the same.")
    ensemble: int = _setting(1, "Average this many models, and give their spread with each prediction.", ge=1, le=100)
    max_steps: int | None = _setting(None, "Stop after this many updates or rounds, as `fit` does on time.", ge=1)
    bfloat16: bool = _setting(False, "Run the model's matrix products in bfloat16.")


class Budget(Section):
    memory: ByteSize = _setting("2GB", "Memory for data, on top of Python and its libraries.", gt=0)


class Cluster(Budget):
    workers: int | None = _setting(None, "Blocks computed at once. Default: one per core, as memory allows.", ge=1)
    scheduler: str | None = _setting(None, "Address of a dask.distributed scheduler.")
    shared_disk: bool = _setting(False, "The scheduler's workers see the output's folder, and write their own chunks.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.shared_disk and not self.scheduler:
            raise ValueError("--shared-disk is for the workers of a cluster. Add --scheduler, or leave it out.")
        return self


class Machine(Budget):
    device: str = _setting("auto", "cpu, cuda or cuda:N. Default: CUDA when present.")


class Effort(Section):
    minutes: float = _setting(5, "The time to spend, reading the files included.", gt=0, le=100_000)


RECIPE_SECTIONS: dict[str, type[Section]] = {
    "data": DataSettings,
    "signal": SignalSettings,
    "model": ModelSettings,
    "training": TrainingSettings,
}
TABLE_LEARNERS = ("trees", "gp")
"""They read a row for each item, and are no networks."""
SELECTION = ("samples", "stride", "windows")
"""The model settings that say what is read of a signal. They apply to every learner."""
FOR_THE_RUN = ("seed", "repeats", "fold", "metric", "balance", "ensemble")
"""The training settings that apply to every learner."""
TABLES = ("edges", "nodes", "features", "graphs", "molecules")
FOR_READING = (
    *TABLES,
    "data_dir",
    *("id_column", "from_column", "to_column", "smiles_column", "weight_column", "graph_column", "repeated"),
    *("exact_ids", "edge_header", "node_header", "molecule_header", "separator", "sheet", "node_sheet"),
    *("decimal", "encoding", "fill_missing"),
)
"""The data settings that say where files and columns are. A trained model knows the rest."""


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
