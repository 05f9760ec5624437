"""Searches and fetches that Gemini ran by itself. Only metadata beside the reply records them."""

from replaygate.model.trace import Json, JsonObject
from replaygate.traces.assemble.conversation import Conversation
from replaygate.traces.assemble.outcomes import ran
from replaygate.traces.shapes import as_object, as_objects, first_of

GROUNDING = ("groundingMetadata", "grounding_metadata")
URL_CONTEXT = ("urlContextMetadata", "url_context_metadata")
# The names are those of the same tools in the Interactions API.
_SOURCES = {
    "google_maps_call": ("maps",),
    "retrieval_call": ("retrievedContext", "retrieved_context"),
}


def read_grounding(holder: JsonObject, conversation: Conversation) -> None:
    for name, arguments, result in _calls(holder):
        ran(conversation.call(name, arguments), result)


def _calls(holder: JsonObject) -> list[tuple[str, JsonObject, Json]]:
    calls: list[tuple[str, JsonObject, Json]] = []
    grounding = as_object(first_of(holder, *GROUNDING) or {})
    chunks = as_objects(first_of(grounding, "groundingChunks", "grounding_chunks") or [])
    if queries := first_of(grounding, "webSearchQueries", "web_search_queries"):
        calls.append(("google_search_call", {"queries": queries}, [c["web"] for c in chunks if c.get("web")]))
    asked = first_of(grounding, "retrievalQueries", "retrieval_queries")
    for name, keys in _SOURCES.items():
        if found := [source for chunk in chunks if (source := first_of(chunk, *keys))]:
            calls.append((name, {"queries": asked} if asked else {}, found))
    context = as_object(first_of(holder, *URL_CONTEXT) or {})
    if pages := as_objects(first_of(context, "urlMetadata", "url_metadata") or []):
        urls = [first_of(page, "retrievedUrl", "retrieved_url") for page in pages]
        calls.append(("url_context_call", {"urls": urls}, pages))
    return calls
