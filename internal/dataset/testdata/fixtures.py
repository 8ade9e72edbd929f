"""Write the tests' datasets, sound and broken, with pyarrow. Argument: the folder to put them in.

Every dataset has 5 MLPs. MLP i's weights count up from 1000 * i and its truth down from -1000 * i.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa  # type: ignore[import-untyped, unused-ignore]
import pyarrow.parquet as pq  # type: ignore[import-untyped, unused-ignore]

WIDTH, DEPTH, MLPS = 3, 2, 5
FLOATS = pa.list_(pa.float32())
TYPES = {
    "mlp_id": pa.int32(),
    "mlp_name": pa.string(),
    "mlp_seed": pa.int64(),
    "weights": pa.list_(pa.list_(FLOATS)),
    "all_layer_means": pa.list_(FLOATS),
    "final_means": FLOATS,
    "avg_variance": pa.float64(),
    "sampling_budget_breakdown": pa.string(),
}
Rows = list[dict[str, Any]]


def sound() -> Rows:
    weights = np.arange(DEPTH * WIDTH * WIDTH).reshape(DEPTH, WIDTH, WIDTH)
    truth = np.arange(DEPTH * WIDTH).reshape(DEPTH, WIDTH)
    return [
        {
            "mlp_id": i,
            "mlp_name": f"mlp-{i}",
            "mlp_seed": 100 + i,
            "weights": (1000.0 * i + weights).tolist(),
            "all_layer_means": (-1000.0 * i - truth).tolist(),
            "final_means": (-1000.0 * i - truth[-1]).tolist(),
            "avg_variance": i / 4,
            "sampling_budget_breakdown": json.dumps({"flops_used": i, "by_namespace": {}}),
        }
        for i in range(MLPS)
    ]


def changed(path: tuple[str | int, ...], value: object) -> Rows:
    rows = sound()
    place: Any = rows[3]
    for key in path[:-1]:
        place = place[key]
    place[path[-1]] = value
    return rows


def write(name: str, files: list[Rows], types: dict[str, Any] = TYPES, **options: object) -> None:
    root = Path(sys.argv[1], name)
    (root / "data").mkdir(parents=True)
    for i, rows in enumerate(files):
        path = root / f"data/my-split-{i:05}-of-{len(files):05}.parquet"
        pq.write_table(pa.Table.from_pylist(rows, pa.schema(types)), path, **options)
    metadata = {
        "schema_version": "3.0",
        "seed_protocol": {
            "name": "whestbench_seedsequence_hierarchy",
            "version": "2.0",
        },
        "split": "my-split",
        "n_mlps": MLPS,
        "width": WIDTH,
        "depth": DEPTH,
    }
    (root / "metadata.json").write_text(json.dumps(metadata))


def main() -> None:
    rows = sound()
    write("one-group", [rows])
    write(
        "many-groups",
        [rows],
        row_group_size=2,
        compression="zstd",
        data_page_version="2.0",
    )
    write("many-files", [rows[:1], rows[1:4], rows[4:]])
    write("uncompressed", [rows], compression="none", use_dictionary=False)
    write("too-few-rows", [rows[:4]])
    write("no-column", [rows], {k: v for k, v in TYPES.items() if k != "final_means"})
    write("float64", [rows], TYPES | {"final_means": pa.list_(pa.float64())})
    broken = {
        "nan-weight": changed(("weights", 1, 2, 0), float("nan")),
        "inf-truth": changed(("all_layer_means", 0, 1), float("inf")),
        "inf-final": changed(("final_means", 2), float("-inf")),
        "nan-variance": changed(("avg_variance",), float("nan")),
        "null-weight": changed(("weights", 0, 0, 1), None),
        "null-weights": changed(("weights",), None),
        "null-seed": changed(("mlp_seed",), None),
        "negative-seed": changed(("mlp_seed",), -1),
        "nul-in-name": changed(("mlp_name",), "a\0b"),
        "bad-breakdown": changed(("sampling_budget_breakdown",), "{"),
        "ragged": changed(("weights", 0), [[1.0] * 2, [1.0] * 4, [1.0] * 3]),
        "transposed": changed(("all_layer_means",), [[1.0] * DEPTH] * WIDTH),
        "too-deep": changed(("weights",), [[[1.0] * WIDTH] * WIDTH] * (DEPTH + 1)),
        "too-shallow": changed(("weights",), [[[1.0] * WIDTH] * WIDTH]),
    }
    for name, content in broken.items():
        write(name, [content])


if __name__ == "__main__":
    main()
