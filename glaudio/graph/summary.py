"""A graph in a few lines, for people."""

import numpy as np

from glaudio.errors import counted, listing
from glaudio.graph.labels import Labels
from glaudio.graph.schema import Column
from glaudio.graph.splits import TEST, TRAIN, UNUSED, VAL


def facts(labels: Labels, edges: int) -> dict[str, str]:
    schema, counts = labels.schema, np.bincount(labels.splits[0], minlength=4)
    found = {"nodes": f"{labels.nodes:,}", "edges": f"{edges:,}"}
    if labels.graphs > 1:
        found["graphs"] = f"{labels.graphs:,}"
    found["columns"] = (
        f"{listing([_described(column) for column in schema.columns], 8) or 'none'}; {schema.width:,} channels"
    )
    if schema.edge_channels:
        carried = listing([_described(column) for column in schema.edge_columns], 8) or "counts"
        found["from edges"] = (
            f"{carried}{', in and out' if schema.directed else ''}; {len(schema.edge_channels):,} of the channels"
        )
    if schema.extra_channels:
        found["whole-graph values"] = listing(schema.extra_channels, 8)
    if schema.task == "none":
        return found | {"task": "none"}
    classes = f", with classes {listing(schema.classes[0], 8)}" if schema.has_one_class else ""
    found["task"] = f"{schema.task} on each {schema.level}: {listing(schema.targets)}{classes}"
    found["split"] = f"{counts[TRAIN]:,} train, {counts[VAL]:,} val, {counts[TEST]:,} test, {counts[UNUSED]:,} unused"
    if len(labels.splits) > 1:
        found["split"] += f" in the first of {len(labels.splits)} folds"
    return found


def _described(column: Column) -> str:
    kinds = {
        "number": "number",
        "vector": f"{column.width:,} numbers",
        "category": counted(column.width, "category", "categories"),
        "text": f"{column.width:,} words",
        "date": "date",
    }
    return f"{column.name} ({kinds[column.kind]})"
