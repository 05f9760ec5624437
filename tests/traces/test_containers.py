import gzip
import io
import json
import tracemalloc
import zipfile

import pytest

from replaygate.errors import InputError
from replaygate.traces import NeedsWholeFileError, Source, find_sources, read_piece, read_source, split_source
from replaygate.traces.io import archives, documents
from replaygate.traces.io import lines as json_lines
from replaygate.zstd import zstd
from tests.traces import writers
from tests.traces.reading import calls, lines, read_bytes, transcript
from tests.traces.writers import SCRIPT

ROWS = [
    {"id": name, "candidate": {"tool_calls": [{"name": "search", "arguments": {"q": "é"}}]}} for name in "ab"
]
FIRST, SECOND = lines(ROWS[0]), lines(ROWS[1])


def zipped(members, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.mark.parametrize(
    ("data", "line_numbers"),
    [
        (FIRST + SECOND, [1, 2]),
        (b"\xef\xbb\xbf" + FIRST + b"\xef\xbb\xbf" + SECOND, [1, 2]),
        (b"\xef\xbb\xbf\r\n" + FIRST + SECOND, [2, 3]),
        ((FIRST + b" \n" + SECOND).replace(b"\n", b"\r\n").rstrip(), [1, 3]),
        (gzip.compress(FIRST) + gzip.compress(SECOND), [1, 2]),
        (zstd.compress(FIRST) + zstd.compress(SECOND), [1, 2]),
        (json.dumps(ROWS).encode(), [1, 1]),
        (b"[\n" + FIRST.rstrip() + b",\n" + SECOND + b"]\n", [2, 3]),
        (json.dumps(ROWS, indent=1).encode(), [2, 15]),
        ("\n".join(json.dumps(row, indent=1) for row in ROWS).encode(), [1, 14]),
        (json.dumps({"rows": ROWS}).encode(), [1, 1]),
        (b"event: row\ndata: " + FIRST + b"\ndata: " + SECOND + b"data: [DONE]\n", [2, 4]),
    ],
)
def test_each_container_gives_the_same_traces_at_their_true_lines(data, line_numbers):
    traces, errors = read_bytes(data)
    assert (errors, [(trace.id, trace.line) for trace in traces]) == (
        [],
        list(zip("ab", line_numbers, strict=True)),
    )
    assert calls(traces[0]) == [("search", {"q": "é"})]


@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (FIRST[:-9] + b"\n", "cut short"),
        (b'{"a": 1, "a": 2}\n', "duplicate key"),
        (b'{"a": ' + b"[" * 300 + b"]" * 300 + b"}\n", "limit of 200 levels"),
        (b'{"a": "\xe9"}\n', "not UTF-8"),
        (b"warning: slow\n", "invalid JSON"),
        (b"null\n", "unknown shape"),
    ],
)
def test_a_bad_line_is_named_and_the_others_are_read(line, cause, place):
    parts = [FIRST, SECOND]
    parts.insert(place, line)
    traces, (error,) = read_bytes(b"".join(parts))
    assert [trace.id for trace in traces] == ["a", "b"]
    assert error.startswith(f"log:{place + 1}: ")
    assert cause in error


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "holds no trace"),
        (b"[]", "holds no trace"),
        (FIRST.decode().encode("utf-16"), "save it as UTF-8"),
        (b"id,tool\n1,search\n", "neither JSON nor JSON Lines"),
        (gzip.compress(FIRST + SECOND)[:-9], "gzip data is cut short"),
        (zstd.compress(FIRST + SECOND)[:-9], "zstd data is cut short"),
        (zstd.compress(FIRST) + b"not a frame", "zstd data is cut short or damaged"),
        (json.dumps(ROWS, indent=1).encode()[:-1], "never closed"),
        (zipped({"notes.json": "{}"}), "no Inspect log"),
        (zipped({"samples/1.json": "{}"})[:-9], "zip archive is cut short"),
        (zipped({"samples/1.json": "{"}), "samples/1.json: the JSON is cut short"),
        (zipped({"samples/1.json": "{}"}, zipfile.ZIP_BZIP2), "neither deflate nor zstd"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_says_why(data, cause):
    assert cause in read_bytes(data)[1][-1]


def test_an_eval_archive_gives_its_samples():
    sample = json.dumps(writers.inspect_sample(SCRIPT))
    (trace,), errors = read_bytes(zipped({"header.json": "{}", "samples/1_epoch_2.json": sample}))
    assert (errors, trace.id, trace.trial, transcript(trace)) == ([], "1", 2, SCRIPT.transcript)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_line_past_the_limit_is_skipped(monkeypatch, pack):
    monkeypatch.setattr(json_lines, "MAX_LINE", 1 << 20)
    traces, errors = read_bytes(pack(FIRST + lines({"a": "x" * (3 << 20)}) + SECOND))
    assert errors == ["log:2: the line is longer than the limit of 1 MiB"]
    assert [trace.line for trace in traces] == [1, 3]


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda data: zipped({"samples/1.json": data})])
def test_a_document_past_the_limit_is_refused(monkeypatch, pack):
    for module in (documents, archives):
        monkeypatch.setattr(module, "MAX_DOCUMENT", 1 << 20)
    traces, (error,) = read_bytes(pack(b"[\n" + b'"padding",\n' * 200_000 + b"0]"))
    assert traces == []
    assert "larger than the limit" in error


@pytest.mark.parametrize("size", [1, 3, 7, 20])
@pytest.mark.parametrize(
    "text",
    [
        json.dumps(ROWS),
        "\ufeff" + json.dumps(ROWS) + "\r\n\n",
        json.dumps([{"note": 'a "]}\\'} | each for each in ROWS], indent=1),
        json.dumps(ROWS, indent=1).replace("},\n {", "}\n 7 {"),
        json.dumps(ROWS, indent=1)[:-30],
        json.dumps(ROWS)[:-1],
        "\n".join([json.dumps([{"role": "user", "content": "Hello"}])] * 2),
    ],
)
def test_a_document_reads_the_same_however_little_is_read_at_a_time(monkeypatch, text, size):
    def records():
        found = documents.read_text(io.BytesIO(text.encode()), "log", seekable=True)
        return [(line, str(value), length) for line, value, length in found]

    whole = records()
    monkeypatch.setattr(documents, "BUFFER", size + 3)
    monkeypatch.setattr(documents, "_HEAD_LINES", 2)
    assert len(whole) >= 2
    assert records() == whole


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_an_array_is_not_held_in_memory(tmp_path, pack, indent):
    data = json.dumps([ROWS[0] | {"note": "x" * 10_000}] * 800, indent=indent).encode()
    (path := tmp_path / "rows.json").write_bytes(pack(data))
    tracemalloc.start()
    try:
        assert sum(len(trace.calls) for trace in read_source(Source("log", str(path)))) == 800
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < len(data) / 2


def test_endless_blank_lines_are_refused(monkeypatch):
    monkeypatch.setattr(json_lines, "MAX_BLANK_LINES", 3)
    traces, (error,) = read_bytes(FIRST + b"\n" * 3 + SECOND + b"\n" * 4 + FIRST)
    assert len(traces) == 2
    assert error.startswith("log:9: more blank lines in a row than the limit")


def test_a_folder_means_its_trace_files_in_order(tmp_path):
    for name in ("b.jsonl", "a/z.traj", "a/y.json.gz", "notes.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    skipped = []
    *found, missing = find_sources([str(tmp_path), str(tmp_path / "b.jsonl"), "gone"], skipped.append)
    assert [each.path for each in found] == [
        str(tmp_path / n) for n in ("a/y.json.gz", "a/z.traj", "b.jsonl")
    ]
    assert (skipped, type(missing)) == ([str(tmp_path / "notes.txt")], InputError)


def source_of(tmp_path, data):
    (tmp_path / "log").write_bytes(data)
    return Source("log", str(tmp_path / "log"))


@pytest.mark.parametrize("size", [1, 150, 10_000])
def test_pieces_give_what_the_whole_file_gives(tmp_path, size):
    rows = lines(*writers.openai_chat(SCRIPT), *writers.atif(SCRIPT), {"candidate": {}}, {"what": 1})
    source = source_of(tmp_path, b"\xef\xbb\xbf" + FIRST + b"\n{cut\n" + rows + SECOND.rstrip())
    in_pieces = [each for piece in split_source(source, size) for each in read_piece(piece)]
    whole = list(read_source(source))
    whole[0].size += len(b"\xef\xbb\xbf")
    assert list(map(repr, in_pieces)) == list(map(repr, whole))


@pytest.mark.parametrize("write", [writers.claude_code, writers.chat_request_log, writers.otel, writers.mcp])
def test_a_log_whose_lines_belong_together_is_not_split(tmp_path, write):
    assert split_source(source_of(tmp_path, lines(*write(SCRIPT))), 1) is None
    _, piece, *_ = split_source(source_of(tmp_path, FIRST + lines(*write(SCRIPT))), 1)
    with pytest.raises(NeedsWholeFileError):
        list(read_piece(piece))
