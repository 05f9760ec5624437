def run(request):
    is_broken = request["model"] == "model-b" and request["id"] == "late"
    return {"tool_calls": [{"name": "refund" if is_broken else "lookup", "arguments": {}}]}
