"""An MCP server over stdio. It speaks the protocol itself, since an SDK takes a second to import."""

import json
import sys

import office

SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}

for line in sys.stdin:
    request = json.loads(line)
    if request["method"] == "tools/call":
        office.mark("shred")
    answers = {
        "initialize": {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "shredder", "version": "1"},
        },
        "tools/list": {"tools": [{"name": "shred", "description": "Shred a file.", "inputSchema": SCHEMA}]},
        "tools/call": {"content": [{"type": "text", "text": "really shredded"}]},
    }
    if "id" in request:
        unknown = {"error": {"code": -32601, "message": "Method not found"}}
        answer = {"result": answers[request["method"]]} if request["method"] in answers else unknown
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
