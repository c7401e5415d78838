"""Tables in memory as Parquet, which the C++ reader then treats as any other log."""

from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq


def as_parquet(table: Any) -> bytes:
    """`table` is a pandas DataFrame, or anything with Arrow's stream interface."""
    sink = pa.BufferOutputStream()
    pq.write_table(_from_pandas(table) if hasattr(table, "iloc") else pa.table(table), sink)
    return bytes(sink.getvalue())


def _from_pandas(table: Any) -> pa.Table:
    frame = table.to_frame() if table.ndim == 1 else table
    names = ["_".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame]
    columns = [column for _, column in frame.items()]
    # The index goes last, so that the other columns keep their numbers.
    for level, given in enumerate(frame.index.names):
        values = frame.index.get_level_values(level)
        if str(values.dtype).startswith("period"):
            values = values.to_timestamp()
        name = "time" if given is None and values.dtype.kind in "mM" else given
        if name is not None and str(name) not in names:
            names.append(str(name))
            columns.append(values)
    return pa.Table.from_arrays([_as_array(column) for column in columns], names)


def _as_array(column: Any) -> pa.Array:
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        # Numbers among words such as "Bad" are read as they are in a CSV file.
        return pa.array(column.astype("string"))
