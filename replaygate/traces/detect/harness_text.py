"""Text that a harness puts into the user's turn. No person typed it, so it must never approve a call."""

import re

from replaygate.traces.detect.patterns import compiled
from replaygate.traces.registry import FORMATS

_OPENINGS = (
    *(opening for each in FORMATS for opening in each.harness_openings),
    "I have *added these files to the chat*",  # Aider
    "The following tool was executed by the user",  # opencode
    "--- Content from referenced files ---",  # Gemini CLI
)

_KNOWN_TAGS = "|".join(tag for each in FORMATS for tag in each.harness_tags.split())
# Any harness may name a tag after what it pastes.
_PASTED = (
    r"(?i:(?:[a-z]{1,20}[-_:]){0,3}"
    r"(?:results?|outputs?|responses?|observations?|stdout|stderr|returncode|diagnostics"
    r"|attachments?|documents?|files?)|(?:[a-z]{1,20}[-_]){1,3}(?:contents?|data|error))"
)
# People use these names to lay out a prompt, but without the attribute.
_ATTACHED = r'context(?= ref=")|source(?= id=")|references'  # Zed and other ACP clients, Open WebUI, Agno
_OPENING_TAG = f"<(?:(?P<known>{_KNOWN_TAGS})|(?P<pasted>{_PASTED}|{_ATTACHED}))(?: [^<>]{{0,500}})?>"

_LINE_END = r"[ \t]{0,8}(?![^\r\n])"
_WRAPPED = (
    r"(?:OF )?(?:\w+ )?(?:FILE|DOCUMENT|ATTACHMENT|CONTENT|OUTPUT|RESULT)S?\b"
    rf"[^\n]{{0,500}}?(?:[-=]{{2,20}}|\]){_LINE_END}"
)
_RULE = r"(?:[-=]{2,20} ?|\[)"
# The lines that open and close an inlined file. Pydantic AI's `-----BEGIN FILE …` is of the first kind.
_FRAMES = {
    "banner": (
        rf"(?:This is file \S+:\n)?(?i:{_RULE}(?:BEGIN|START) {_WRAPPED})",
        rf"(?i:{_RULE}(?:END {_WRAPPED}|(?:END|EOF) ?[-=\]]{{1,20}}{_LINE_END})|\[/{_WRAPPED})",
    ),
    "deepseek": (r"\[file content begin\]", r"\[file content end\]"),
    "librechat": (r"Attached document\(s\):\n```", "```"),
    "llamaindex": (r"Context information is below[^\n]{0,50}\n+-{10}", "-{10,40}"),
    # Two dashes start a comment in SQL.
    "unclosed": (
        r"(?!-- )(?i:[-=]{2,20} ?(?:FILE|DOCUMENT|ATTACHMENT): )|Below is the content of \S+:\n",
        r"(?!)",
    ),
}
_FRAME_MARKS = ("--", "==", "[", "Attached doc", "Below is")
_FRAME_OPENINGS = "|".join(f"(?P<{name}>{opening})" for name, (opening, _) in _FRAMES.items())
_OPENING = f"{_OPENING_TAG}|(?m:^)(?:{_FRAME_OPENINGS})"

_NAME = r"[`'\"]?[\w.:/-]{1,100}[`'\"]?"
_RESULT = r"(?:results?|outputs?|responses?|observation)"
# How Cline and its forks start a heading. The search for its end stops at the next, so that it stays linear.
_CLINE_CALL = r"\[[\w.-]{1,100} (?:for|in|to|completed)\b"
# Headings over the result of a call that the model asked for.
_RESULT_HEADINGS = (
    rf"(?:\[[\w.-]{{1,100}}|{_CLINE_CALL}(?s:(?!\n\s{{0,8}}{_CLINE_CALL}).){{0,5000}}?)\] Result:",
    r"EXECUTION RESULT of \[",  # OpenHands
    r"exitcode: -?\d+ \(execution ",  # AutoGen
    r"Call id: \S+\n(?:Observation|Error):",  # smolagents
    r"New Terminal Output:",  # Terminus
    rf"```(?:tool|function)_{_RESULT}\s",  # Gemma's prompts
    rf"(?i:#{{1,6}} (?:tool|function)(?: call)? {_RESULT}\r?\n)",
    rf"(?i:[#*\[ ]{{0,5}}(?:tool|function)(?:[ _]call|[ _]execution)?[ _]{_RESULT}"
    rf"(?: (?:for|from|of) {_NAME}| \([^()\n]{{1,100}}\))?[* ]{{0,3}}[:\]])",
    rf"(?i:\[?(?:tool|function) {_NAME} (?:returned|{_RESULT})[:\]])",
    rf"(?i:\[?{_RESULT} (?:of|from|for) (?:the )?(?:(?:tool|function)(?: call)? {_NAME}|{_NAME} tool)[:\]])",
)
# Headings over output or files that a harness adds of its own accord, or for a person who ran a command.
_OTHER_HEADINGS = (
    r"(?:Observation|OBSERVATION)(?: \d+)?:",
    r"--- Content from referenced files ---|I ran the following shell command:",  # Gemini CLI
    r"Called the \w+ tool with the following input:|Result of calling the \w+ tool:",  # Claude Code, opencode
    r"Ran `[^\n]{1,2000}`\n",  # pi
    r"I ran this command:\n",  # Aider
    rf"For context:\s*\[[\w -]{{1,100}}\]|\[[\w -]{{1,100}}\] {_NAME} tool returned result:",  # Google ADK
    r"Code output:",  # Open Interpreter
    r"(?i:current terminal state:)",  # Terminus
)
_HEADING = f"(?m)^[ \t]{{0,8}}(?:{'|'.join(_RESULT_HEADINGS + _OTHER_HEADINGS)})"
_RESULT_TAG = r"<(?i:returncode|(?:tool|function)[-_]?(?:call[-_]?)?(?:results?|outputs?|responses?))[ >]"
# A chat template's special token. DeepSeek writes its bars in full width, and Harmony names the receiver.
RESULT_TOKEN = (
    r"<[|\uff5c](?:(?i:(?:start_)?(?:tool.?(?:output|result|response)|observation)(?:s?.begin)?)[|\uff5c]?>"
    r"|start\|>[\w.-]+ to=assistant)"
)
_RESULT_START = rf"\s*(?:{'|'.join(_RESULT_HEADINGS)}|{_RESULT_TAG}|{RESULT_TOKEN})"
# A person may write these too, so they count only right after a call.
_LOOSE_START = (
    rf"(?i)\s*(?:[#*\[ ]{{0,5}}(?:here(?:'s| is| are) )?(?:the )?(?:[\w.-]{{1,100}} ){{0,2}}"
    rf"(?:{_RESULT}|stdout|stderr|returned|exit code|contents?)"
    rf"(?: \d+| (?:of|from|for) [^\n:]{{1,200}})?[* ]{{0,3}}[:\]]|<\w{{0,30}}(?:{_RESULT}|stdout)>)"
)
_DATA_START = r"""\s*(?:\[\s*)?\{\s*["']"""
_MAX_TAGS = 200
"""Each tag takes a search of the text. After so many, all that is left counts as pasted."""
_SHELL_PROMPT = "\nbash-$"  # How SWE-agent ends each result.
_UNMARKED_OPENINGS = tuple(opening for opening in _OPENINGS if set("<:\n]{").isdisjoint(opening))


def may_hold_harness_text(text: str) -> bool:
    """A quick test for a mark that every tag, heading and result has."""
    return (
        "<" in text
        or ":" in text
        or "\n" in text
        or "]" in text
        or "{" in text
        or text.startswith(_UNMARKED_OPENINGS)
    )


def split_harness_text(text: str, awaits_result: bool = False) -> tuple[str, str]:
    """What a harness added to a user's turn, and what is left of it.

    `awaits_result` says that the turn comes right after a call that has no result.
    """
    if text.startswith(_OPENINGS) or (awaits_result and may_be_result(text)):
        return text, ""
    added: list[str] = []
    typed, position, searched = [], 0, 0
    heading = compiled(_HEADING).search(text)
    may_have_frame = "\n" in text and any(mark in text for mark in _FRAME_MARKS)
    pattern = _OPENING if may_have_frame else _OPENING_TAG
    while (may_have_frame or "<" in text) and (opening := compiled(pattern).search(text, searched)):
        if heading and heading.start() <= opening.start():
            break
        end = _end_of(opening) if len(added) < _MAX_TAGS else -1
        searched = opening.end()
        is_in_sentence = opening.start() > 0 and text[opening.start() - 1] != "\n"
        if end < 0 and opening["pasted"] and is_in_sentence and len(added) < _MAX_TAGS:
            added.append("")  # A placeholder that a person typed, as in `cat <file>`.
            continue
        typed.append(text[position : opening.start()])
        position = searched = len(text) if end < 0 else end
        added.append(text[opening.start() : position])
        if heading and heading.start() < position:
            heading = compiled(_HEADING).search(text, position)
    # Nothing marks the end of what is under a heading.
    end = heading.start() if heading else len(text)
    pasted = "\n".join(filter(None, [*added, text[end:]]))
    return (pasted, ("".join(typed) + text[position:end]).strip()) if pasted else ("", text)


def _end_of(opening: re.Match[str]) -> int:
    """Where a tag or a frame ends, or -1. The last closing counts, since the text may hold a forged one."""
    if tag := opening["known"] or opening["pasted"]:
        start = opening.string.rfind(f"</{tag}>", opening.end())
        return start if start < 0 else start + len(f"</{tag}>")
    _, closing = _FRAMES[opening.lastgroup or ""]
    found = compiled(rf"(?s:.*)\n{closing}").match(opening.string, opening.end())
    return found.end() if found else -1


def is_pasted_result(text: str) -> bool:
    """Whether the text is beyond doubt the result of a call."""
    return compiled(_RESULT_START).match(text) is not None or text.endswith(_SHELL_PROMPT)


def is_labelled_as_output(text: str) -> bool:
    return compiled(_LOOSE_START).match(text) is not None


def may_be_result(text: str) -> bool:
    return is_labelled_as_output(text) or compiled(_DATA_START).match(text) is not None
