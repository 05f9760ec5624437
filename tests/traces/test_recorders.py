import base64
import gzip
import json
import os
import struct
import subprocess
import zlib

import brotli
import pytest
import yaml
from msgspec.structs import replace

from replaygate.errors import InputError
from replaygate.locations import Location
from replaygate.runner.compare.snapshots import _files_at
from replaygate.traces import find_sources, read_piece, read_source, split_source
from replaygate.traces.traffic import bodies
from replaygate.zstd import zstd
from tests.traces import writers
from tests.traces.reading import calls, lines, read_bytes, transcript
from tests.traces.test_streams import STREAMS
from tests.traces.writers import SCRIPT

URL = "https://models.example/v1/chat/completions"
ASKED = json.dumps({"model": "m", "messages": [writers.user("Go")]})


def exchanges(pack=bytes):
    log = writers.chat_request_log(SCRIPT)
    return [
        (URL, json.dumps(each["request"]), pack(json.dumps(each["response"]).encode()), 200) for each in log
    ]


def interactions(traffic):
    return [
        {
            "request": {"body": sent, "method": "POST", "uri": url},
            "response": {"body": {"string": body}, "status": {"code": code}},
        }
        for url, sent, body, code in traffic
    ]


def cassette(traffic):
    return yaml.dump({"interactions": interactions(traffic), "version": 1}).encode()


def encoded(data):
    return base64.b64encode(data).decode()


def har(traffic, encode=encoded):
    entries = [
        {
            "request": {"method": "POST", "url": url, "postData": {"text": sent}},
            "response": {"status": code, "content": {"text": encode(body), "encoding": "base64"}},
        }
        for url, sent, body, code in traffic
    ]
    return json.dumps({"log": {"version": "1.2", "creator": {"name": "test"}, "entries": entries}}).encode()


def polly(traffic):
    return har(traffic, lambda body: json.dumps([encoded(body[:7]), encoded(body[7:])]))


def two_lists(traffic):
    both = interactions(traffic)
    return gzip.compress(
        yaml.dump({f"{key}s": [each[key] for each in both] for key in ("request", "response")}).encode()
    )


def ruby(traffic):
    return b"---\nhttp_" + cassette(traffic).replace(b"!!binary", b"!binary")


def only_trace(data):
    (trace,), errors = read_bytes(data)
    assert errors == []
    return trace


@pytest.mark.parametrize("record", [cassette, two_lists, ruby, har, polly])
@pytest.mark.parametrize("pack", [bytes, gzip.compress, zlib.compress, brotli.compress, bodies.zstd.compress])
def test_recorded_requests_make_one_conversation(record, pack):
    assert transcript(only_trace(record(exchanges(pack)))) == SCRIPT.transcript


def test_a_cassette_may_hold_parsed_bodies():
    parsed = [
        {
            "request": {"method": "POST", "uri": URL, "parsed_body": each["request"]},
            "response": {"parsed_body": each["response"]},
        }
        for each in writers.chat_request_log(SCRIPT)
    ]
    assert transcript(only_trace(yaml.dump({"interactions": parsed}).encode())) == SCRIPT.transcript


@pytest.mark.parametrize("name", STREAMS)
def test_a_streamed_body_gives_the_streams_calls(name):
    body = b": keep-alive\r\n\r\n" + b"".join(
        b"data: %s\r\n\r\n" % json.dumps(each).encode() for each in STREAMS[name]
    )
    expected = calls(only_trace(lines(*STREAMS[name])))
    assert expected
    assert calls(only_trace(cassette([(URL, ASKED, gzip.compress(body), 200)]))) == expected


def aws_frame(kind, event):
    header, payload = (
        b"\x0b:event-type\x07\0" + bytes([len(kind)]) + kind.encode(),
        json.dumps(event).encode(),
    )
    frame = struct.pack(">II", 16 + len(header) + len(payload), len(header))
    frame += zlib.crc32(frame).to_bytes(4) + header + payload
    return frame + zlib.crc32(frame).to_bytes(4)


AWS_STREAM = (
    aws_frame(
        "contentBlockStart", {"contentBlockIndex": 0, "start": {"toolUse": {"toolUseId": "t", "name": "pay"}}}
    )
    + aws_frame("contentBlockDelta", {"contentBlockIndex": 0, "delta": {"toolUse": {"input": '{"n": 1}'}}})
    + aws_frame("contentBlockStop", {"contentBlockIndex": 0})
)


def test_bedrocks_binary_stream_is_read():
    assert calls(only_trace(cassette([(URL, ASKED, AWS_STREAM, 200)]))) == [("pay", {"n": 1})]


@pytest.mark.parametrize("record", [cassette, har])
def test_other_traffic_and_failed_attempts_are_passed_over(record):
    first, second, *rest = exchanges()
    page, failed = ("https://shop.example/", "a=1", b"<html>\xff", 200), (URL, second[1], b"Busy", 503)
    assert transcript(only_trace(record([page, first, failed, second, *rest]))) == SCRIPT.transcript


def test_a_cancelled_request_keeps_the_calls_that_had_arrived():
    url, sent, body, _ = exchanges()[0]
    assert calls(only_trace(har([(url, sent, b"", 0), (url, sent, body, 0)]))) == [
        ("lookup", {"order": "A1"})
    ]


def test_mcp_over_http_is_read():
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "pay", "arguments": {}}}
    reply = b'event: message\ndata: {"jsonrpc": "2.0", "id": 1, "result": "ok"}\n\n'
    trace = only_trace(cassette([("https://tools.example/mcp", json.dumps(call), reply, 200)]))
    assert (trace.format, transcript(trace)) == ("mcp", [("pay", {}, "ok")])


@pytest.mark.parametrize("record", [cassette, har])
@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "has no body"),
        (b"<redacted>", "neither JSON nor an event stream"),
        (gzip.compress(b'{"choices": []}')[:-9], "damaged"),
        (brotli.compress(b'{"choices": []}')[:-2], "damaged"),
        (AWS_STREAM[:-5], "cut short"),
        (b'{"choices": [', "cut short"),
        (b'{"steps": [{"name": "pay", "arguments": {}}]}', "looks like a tool call"),
    ],
    ids=range(7),
)
def test_a_models_response_that_cannot_be_read_is_an_error(record, body, cause):
    _, (error,) = read_bytes(record([(URL, ASKED, body, 200)]))
    assert cause in error


@pytest.mark.parametrize("pack", [gzip.compress, zlib.compress, brotli.compress, bodies.zstd.compress])
def test_a_body_past_the_limit_is_refused(monkeypatch, pack):
    monkeypatch.setattr(bodies, "MAX_LINE", 1 << 10)
    _, (error,) = read_bytes(cassette([(URL, ASKED, pack(b" " * 100_000), 200)]))
    assert "more than the limit" in error


@pytest.mark.parametrize(
    ("rest", "error"),
    [
        (" 'cut", "log:3: the cassette is not valid YAML"),
        (" {method: POST, uri: u}", "log:2: a message or log entry is not as its format defines it"),
        (" {a: 1, a: 2}", "log:2: a key is given twice"),
        (" *gone", "log:2: the cassette is not valid YAML"),
        (
            " &a0 [x]" + "".join(f"\n- &a{n + 1} [*a{n}, *a{n}]" for n in range(30)),
            "aliases repeat more values",
        ),
    ],
    ids=range(5),
)
def test_a_damaged_cassette_says_where(rest, error):
    assert error in read_bytes(f"interactions:\n- request:{rest}\n".encode())[1][0]


ENDINGS = "-2026-01-01T10:00:00+01:00 -20260101 .1 .2.gz .2026-01-01 .3.zst .zst".split()
READ = ["a.har", *(f"a.jsonl{ending}" for ending in ENDINGS), "b.yaml", "c.yml.gz"]
SKIPPED = ["a.jsonl.1.part", "notes.txt.1", "pact.yaml", "stack.yaml"]


@pytest.fixture
def folder(tmp_path):
    contents = {
        "b.yaml": cassette(exchanges()),
        "c.yml.gz": two_lists(exchanges()),
        "pact.yaml": b"interactions:\n- a: 1\n",
    }
    (tmp_path / "logs").mkdir()
    for name in READ + SKIPPED:
        (tmp_path / "logs" / name).write_bytes(contents.get(name, b"version: 1\n"))
    return tmp_path / "logs"


def test_a_folder_means_rotated_logs_and_cassettes_but_no_other_yaml(folder):
    skipped = []
    found = [each.name for each in find_sources([str(folder)], skipped.append)]
    assert (list(map(os.path.basename, found)), list(map(os.path.basename, skipped))) == (READ, SKIPPED)


@pytest.mark.parametrize("compress", [gzip.compress, zstd.compress])
def test_only_a_rotated_log_that_is_whole_and_empty_is_skipped(tmp_path, compress):
    empty, full = compress(b""), compress(b"{}")
    contents = {"": b"", ".1": b"", ".2.gz": empty, ".3.gz": full[:8], ".4.gz": empty + full}
    for ending, data in contents.items():
        (tmp_path / f"a.jsonl{ending}").write_bytes(data)
    skipped = []
    assert len(list(find_sources([str(tmp_path)], skipped.append))) == 3
    assert list(map(os.path.basename, skipped)) == ["a.jsonl.1", "a.jsonl.2.gz"]


def test_a_folder_at_a_git_ref_means_the_same_files(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    for words in (["init", "-q"], ["add", "-f", "."]):
        subprocess.run(["git", *words], check=True)
    tree = subprocess.check_output(["git", "write-tree"], text=True).strip()
    (folder / "b.yaml").write_text("version: 1\n")
    assert [os.path.basename(each.path) for each in _files_at(Location("logs", tree), lambda _: None)] == READ


ROW = lines({"candidate": {"tool_calls": []}, "note": "x" * 990})


@pytest.mark.parametrize("rows_read", [0, 1])
def test_a_file_that_is_cut_at_a_line_end_during_the_run_is_an_error(tmp_path, rows_read):
    (path := tmp_path / "log.jsonl").write_bytes(ROW * 600)
    (source,) = find_sources([str(path)], print)
    *_, last_piece = split_source(source, 100 * len(ROW))
    outcomes = read_source(source) if rows_read else None
    os.truncate(path, 400 * len(ROW))
    for *_, error in (outcomes or read_source(source), read_piece(replace(last_piece, end=None))):
        assert "became shorter" in str(error)
    with pytest.raises(InputError, match="became shorter"):
        list(split_source(source, 100 * len(ROW)))


def test_a_file_that_grows_during_the_run_is_read(tmp_path):
    (path := tmp_path / "log.jsonl").write_bytes(ROW)
    (source,) = find_sources([str(path)], print)
    path.write_bytes(ROW * 2)
    assert [isinstance(each, InputError) for each in read_source(source)] == [False, False]
