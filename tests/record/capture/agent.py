"""Runs a few lines as the user's command, with `post` for an HTTP client."""

import sys
from textwrap import dedent

from tests.support import replaygate

_PRELUDE = """
import http.client, json, os, sys, time, urllib.parse

def send(body, path="/chat/completions", variable="OPENAI_BASE_URL", headers=None):
    url = urllib.parse.urlsplit(os.environ[variable])
    connection = http.client.HTTPConnection(url.netloc, timeout=20)
    if headers is None:
        headers = {"authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
    connection.request("POST", url.path + path, json.dumps(body) if type(body) is dict else body, headers)
    return connection.getresponse()

def post(*given, **named):
    return send(*given, **named).read()

def asking(text="Where is my order?", system="Be kind.", **more):
    messages = [{"role": "system", "content": system}, {"role": "user", "content": text}]
    return {"model": "model-a", "messages": messages, **more}

def converse(*given, **named):
    request = asking(*given, **named)
    message = json.loads(post(request))["choices"][0]["message"]
    result = {"role": "tool", "tool_call_id": message["tool_calls"][0]["id"], "content": "shipped on Monday"}
    request["messages"] += [message, result]
    post(request)
"""


def command(code):
    return [sys.executable, "-S", "-c", _PRELUDE + dedent(code)]


def record(code):
    return replaygate("record", "--out", "run.jsonl", "--", *command(code))


def snapshot(code, *options):
    return replaygate("snapshot", "--out", "stack", *options, "--", *command(code))
