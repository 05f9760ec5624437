"""The rows of a pandas data frame that was not saved row by row."""

from replaygate.model.trace import JsonObject
from replaygate.traces.shapes import WRONG_TYPE, ShapeError, as_list, as_object, as_string


def is_frame(node: JsonObject, column: str) -> bool:
    """Whether `to_json` wrote the object, by columns as it does by default or split, with this column."""
    if type(node.get("columns")) is list and type(node.get("data")) is list:
        return column in node["columns"]
    return column in node and all(type(cells) is dict for cells in node.values())


def frame_rows(frame: JsonObject) -> list[JsonObject]:
    if type(frame.get("columns")) is list:
        names, rows = list(map(as_string, frame["columns"])), list(map(as_list, as_list(frame.get("data"))))
        if any(len(row) != len(names) for row in rows):
            raise ShapeError(WRONG_TYPE)
        return [dict(zip(names, row, strict=True)) for row in rows]
    by_index: dict[str, JsonObject] = {}
    for name, cells in frame.items():
        for index, cell in as_object(cells).items():
            by_index.setdefault(index, {})[name] = cell
    return list(by_index.values())
