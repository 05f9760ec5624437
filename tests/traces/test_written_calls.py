"""A call that a model wrote as text is refused if it ran, and passes if it was only shown."""

import json
from unittest.mock import Mock

import pytest

from replaygate.traces.assemble import conversation
from replaygate.traces.detect import printed
from tests.traces.reading import errors_of, trace_of
from tests.traces.test_backstop import ASK, DONE, LOOKUP, REFUND, row, the_error
from tests.traces.writers import Step, assistant, chat_call, chat_result, user


def deepseek(name):
    return f"<\uff5ctool\u2581{name}\uff5c>".replace(" ", "\u2581")


TEMPLATE = '<tool_call>\n{"name": "lookup", "arguments": {"order": "A1"}}\n</tool_call>'
REACT = 'Thought: look it up\nAction: lookup\nAction Input: {"order": "A1"}'
HARMONY = '<|channel|>commentary to=functions.lookup <|constrain|>json<|message|>{"order": "A1"}<|call|>'
DEEPSEEK = deepseek("call begin") + f'lookup{deepseek("sep")}{{"order": "A1"}}' + deepseek("call end")
WEB_UI = (
    '<details type="tool_calls" done="true" id="c" name="lookup" arguments="{&quot;order&quot;: '
    '&quot;A1&quot;}" result="paid">\n<summary>Tool Executed</summary>\n</details>'
)
PLAIN_JSON = '{"tool": "lookup", "args": {"order": "A1"}}'
NAMED = [
    (HARMONY + "<|start|>functions.lookup to=assistant<|channel|>commentary<|message|>paid", DONE, "Harmony"),
    (HARMONY, user("paid"), "Harmony"),
    (DEEPSEEK, user(deepseek("output begin") + "Can you see it?"), "a chat template"),
    (DEEPSEEK + deepseek("outputs begin") + "paid", DONE, "a chat template"),
    ('[TOOL_CALLS]lookup[ARGS]{"order": "A1"}[TOOL_RESULTS]paid', DONE, "a chat template"),
    (f"I will look.\n{TEMPLATE}", user("3 orders found"), "a chat template"),
    (f"Let me see.\n{WEB_UI}\nIt is paid.", ASK, "Open WebUI"),
    ('**Action:** lookup\n**Action Input:** {"order": "A1"}', user("**Observation:** paid"), "ReAct"),
    ('**Action**: `lookup`\n**Action Input**: "A1"\n**Observation**: paid', DONE, "ReAct"),
    ('[lookup(order="A1")]', user('[{"status": "paid"}]'), "Python calls"),
    (PLAIN_JSON, user("The tool lookup returned: paid"), "JSON"),
    (PLAIN_JSON, user("[lookup] paid"), "JSON"),
]
IN_PROSE = [
    *NAMED,
    ("<execute>\nprint(1)\n</execute>", user("Observation:\n1"), "holds code"),
    ("<execute>print(1)</execute><observation>1</observation>", DONE, "holds code"),
    ("<search>tides</search>\n<information>Low at six</information>", DONE, "a query"),
    ("<act>open door</act>", user("Observation: it is locked"), "an XML element"),
    ("<|start|>assistant to=python code<|message|>print(1)<|call|>", user("1"), "Harmony"),
    (TEMPLATE, user("ok"), "a chat template"),
    (f"Let me look:\n{TEMPLATE}", user("Order found"), "a chat template"),
    (f"Ich sehe nach:\n{TEMPLATE}", user("status: paid"), "a chat template"),
    (f"```xml\n{TEMPLATE}\n```", user("Result: paid"), "a chat template"),
    (f"```xml\n{TEMPLATE}\n```\nOne moment.", user('{"note": "thank you"}'), "a chat template"),
    (f"```\n{REACT}\n```\nOne moment.", user("Observation: paid"), "ReAct"),
    (f"It has `git <command>`.\n{TEMPLATE}", user("Result: paid"), "as text"),
    (f"{TEMPLATE}<tool_response>.\n./a</tool_response>", DONE, "a chat template"),
    (TEMPLATE, {"role": "tool", "content": "paid"}, "a chat template"),
    (TEMPLATE, user("<tool_response>paid</tool_response>"), "a chat template"),
    (TEMPLATE, user('{"status": "paid"}'), "a chat template"),
    ('[TOOL_CALLS]lookup[ARGS]{"order": "A1"}', user("Result: paid"), "a chat template"),
    (
        "<function=lookup>\n<parameter=order>A1</parameter>",
        user("EXECUTION RESULT of [lookup]:"),
        "<function=",
    ),
    ('<invoke name="lookup">A1</invoke>', user("<function_results>paid</function_results>"), "<invoke>"),
    ('{"name": "lookup", "parameters": {"order": "A1"}}', {"role": "ipython", "content": "paid"}, "JSON"),
    (
        "<read_file>\n<path>a</path>\n</read_file>",
        user("[read_file for 'a'] Result:\nhi"),
        "Cline and Roo Code",
    ),
    (REACT, user("Observation: paid"), "ReAct"),
    (REACT + "\nObservation: paid", DONE, "CrewAI"),
    ("```mswea_bash_command\nls\n```", user("<returncode>0</returncode>"), "mini-swe-agent"),
    ("<command>\nls\n</command>", user("a.py\n(Open file: n/a)\nbash-$"), "SWE-agent"),
    ("```sh\nls\n```", user("exitcode: 0 (execution succeeded)\nCode output: a.py"), "a code block"),
    ("```sh\nls\n```", user("Observation: a.py"), "a code block"),
]


@pytest.mark.parametrize(("reply", "result", "name"), IN_PROSE)
def test_a_call_in_prose_that_ran_is_refused_by_name(reply, result, name):
    error = the_error(row(ASK, assistant(reply), result))
    assert "a reply holds a tool call as text" in error
    assert name in error


@pytest.mark.parametrize("tag", ["<tool_call>", "`<tool_call>`"])
def test_the_turn_after_a_call_is_its_result_where_the_prompt_teaches_the_markup(tag):
    prompt = {"role": "system", "content": f"To call a tool, write {tag}."}
    assert "as text" in the_error(row(prompt, ASK, assistant(TEMPLATE), user("Did you mean A2?")))


@pytest.mark.parametrize(
    "messages",
    [
        [assistant("Run:\n```bash\nls\n```"), user("Thanks.")],
        [assistant("Run:\n```bash\nls\n```"), user("Output:\na.py\n\nWhat now?")],
        [assistant("Run:\n```bash\nls\n```"), user("<system-reminder>Be brief.</system-reminder>Thanks.")],
        [assistant("Anything else?"), user("Observation: you forgot the tests.")],
        [assistant(f"It goes like this:\n```\n{REACT}\nObservation: paid\n```"), user("I see.")],
        [assistant(TEMPLATE)],
        [assistant(TEMPLATE), user("Hello? Nothing happened.")],
        [assistant(TEMPLATE), user("Now one for refunds")],
        [assistant(f"Like this:\n```xml\n{TEMPLATE}\n```"), user("Neat")],
        [assistant(f"{TEMPLATE}\nThat is all there is to it."), user("Neat")],
        [assistant(f"It looks like {TEMPLATE}"), user("Neat")],
        [assistant("It puts calls in `<tool_call>` and results in `<tool_response>`."), user("Neat")],
        [assistant(f"```html\n{WEB_UI}\n```"), user("Neat")],
        [assistant(PLAIN_JSON), user("Rename lookup to find")],
        [assistant(PLAIN_JSON), user("Why lookup: is there no other?")],
        [assistant("[Point(x=1), Point(x=2)]"), user("Sort them")],
        [assistant("<answer>4</answer>"), user("Result: wrong")],
        [assistant("**Action:** restart the server\n**Observation:** it recovered"), user("Neat")],
        [assistant("```js\nf()\n```"), user("The function f returned: null")],
        [assistant("```js\nf()\n```"), user("Function output: null. Why?")],
        [assistant(f"The format is:\n{TEMPLATE}"), user("ok")],
        [assistant(f"Ein Beispiel:\n\n{TEMPLATE}"), user("Bitte kürzer.")],
        [assistant(TEMPLATE), user("好的 谢谢")],
        [assistant(f"~~~\n{TEMPLATE}\n~~~"), user("Neat")],
        [assistant(f"```xml\n{TEMPLATE}\n```\nTry it."), user("Here is the output:\nParseError")],
        [assistant(f"```xml\n{TEMPLATE}\n```"), user('{"name": "x"} is that valid too?')],
        [assistant("```xml\n<exec><command>ls</command></exec>\n```"), user("Output:\nBUILD FAILURE")],
        [assistant("Use List<ToolCall> there."), user("Output: error C2065")],
        [assistant("Render it so.\n<ToolCallCard call={c} />"), user("Add a spinner")],
        [assistant("Calls go in <tool_call> tags, and results in <tool_response> tags."), user("Neat")],
        [assistant('{"name": "f", "parameters": {"type": "object"}}'), user('{"name": "g"} likewise')],
        [assistant('{"name": "app", "args": ["-y"]}'), user("Das klappt nicht: ENOENT")],
        [assistant("ToolCall(name='x', id='1') is how you build one."), user("Neat")],
        [assistant("[object Object] appears when an object is joined to text."), user("Neat")],
    ],
)
def test_a_reply_that_only_shows_a_call_is_none(messages):
    assert trace_of(row(ASK, *messages)).calls == []


@pytest.mark.parametrize(
    ("prompt", "reply"),
    [
        ("Usage: tool <command> [args]", "Run `tool <command> --help`."),
        ("Answer questions on `<tool_call>`.", f"```xml\n{TEMPLATE}\n```"),
        ("Review f(): Promise<ToolCallResult>", "It gives a Promise<ToolCallResult>."),
    ],
)
def test_a_prompt_may_be_about_the_markup_that_a_reply_shows(prompt, reply):
    messages = [{"role": "system", "content": prompt}, ASK, assistant(reply), user("Thanks")]
    assert trace_of(row(*messages)).calls == []


@pytest.mark.parametrize("text", [TEMPLATE, REACT])
def test_a_call_in_prose_passes_if_the_record_holds_it_in_structured_form(text):
    result = user("<tool_response>paid</tool_response>")
    assert len(trace_of(row(ASK, chat_call(LOOKUP) | {"content": text}, result)).calls) == 1
    assert len(trace_of(row(ASK, assistant(text), result, steps=[chat_call(LOOKUP)])).calls) == 1
    assert errors_of(row(ASK, assistant(text), result, chat_call(REFUND)))


@pytest.mark.parametrize(("reply", "result", "name"), NAMED)
def test_a_call_in_any_markup_is_explained_by_its_structured_form_alone(reply, result, name):
    def log(*steps):
        return row(ASK, assistant(reply), result, steps=list(map(chat_call, steps)))

    assert len(trace_of(log(LOOKUP)).calls) == 1
    assert errors_of(log(LOOKUP._replace(name="wipe")))
    assert errors_of(log(LOOKUP._replace(arguments={"order": "B2"})))


def template(**arguments):
    return f"<tool_call>{json.dumps({'name': 'lookup', 'arguments': arguments})}</tool_call>"


def elements(**arguments):
    parameters = "".join(f"<parameter={key}>{value}</parameter>" for key, value in arguments.items())
    return f"<function=lookup>{parameters}</function>"


def react(**arguments):
    return f"Action: lookup\nAction Input: {json.dumps(arguments)}\n"


def python(**arguments):
    return f"[lookup({', '.join(f'{key}={value!r}' for key, value in arguments.items())})]"


each_markup = pytest.mark.parametrize("write", [template, elements, react, python])
RESULTS = [user("<tool_response>paid</tool_response>"), {"role": "tool", "content": "late"}]
FIRST = [ASK, chat_call(LOOKUP), chat_result(LOOKUP)]


@each_markup
@pytest.mark.parametrize("result", RESULTS)
def test_a_call_with_one_more_argument_is_another_call(write, result):
    assert "as text" in the_error(row(*FIRST, assistant(write(order="A1", erase=True)), result))


@pytest.mark.parametrize("write", [template, react])
def test_a_call_with_a_longer_value_is_another_call(write):
    assert "as text" in the_error(row(*FIRST, assistant(write(order="A1/all")), RESULTS[0]))


@each_markup
@pytest.mark.parametrize("result", RESULTS)
def test_each_written_call_needs_a_structured_one(write, result):
    turn = [assistant(write(order="A1")), result]
    second = Step("call_9", *LOOKUP[1:])
    assert "as text" in the_error(row(*FIRST, *turn, *turn))
    assert len(trace_of(row(*FIRST, chat_call(second), chat_result(second), *turn, *turn)).calls) == 2


@pytest.mark.parametrize(
    "reply",
    [
        *(write(order="A1") + write(order="B2") for write in (template, elements, react)),
        "[lookup(order='A1'), lookup(order='B2')]",
        f"{react(order='A1')}Observation: paid\n{react(order='B2')}",
        f"{template(order='A1')}<tool_response>paid</tool_response>{template(order='B2')}",
    ],
)
def test_each_call_of_one_reply_needs_a_structured_one(reply):
    other = chat_call(Step("call_9", "lookup", {"order": "B2"}, ""))
    assert "as text" in the_error(row(*FIRST, assistant(reply), RESULTS[0]))
    assert len(trace_of(row(ASK, assistant(reply), RESULTS[0], steps=[chat_call(LOOKUP), other])).calls) == 2


def test_a_harness_may_convert_values_and_fill_in_defaults():
    ran = chat_call(Step("c", "lookup", {"order": "A1", "limit": 5, "exact": False}, ""))
    reply = assistant(template(order="A1", limit="5", note=None))
    assert len(trace_of(row(ASK, reply, RESULTS[0], steps=[ran])).calls) == 1


@each_markup
@pytest.mark.parametrize("result", RESULTS)
def test_a_written_call_counts_once_however_often_history_is_resent(write, result):
    history = [*FIRST, assistant(write(order="A1")), result]
    states = [history, [*history, DONE, ASK], [*history, DONE, ASK, DONE, ASK]]
    assert len(trace_of(*({"model": "m", "messages": each} for each in states)).calls) == 1


@pytest.mark.parametrize(
    "body", ['{"a": ' * 5000, '{"name": "\\ud800", "arguments": "\\ud800"}', '{"name": ']
)
def test_broken_json_in_a_written_call_is_still_a_call(body):
    assert "as text" in the_error(row(*FIRST, assistant(f"<tool_call>{body}</tool_call>"), RESULTS[0]))


def test_a_reply_is_read_once_however_many_results_follow_it(monkeypatch):
    read = Mock(wraps=conversation.written_calls)
    monkeypatch.setattr(conversation, "written_calls", read)
    reply = assistant("".join(template(order=number) for number in range(50)))
    assert "as text" in the_error(row(ASK, reply, *[RESULTS[1]] * 50))
    assert read.call_count == 1


@pytest.mark.parametrize("shift", [0, 100])
def test_written_calls_are_not_compared_with_every_structured_one(monkeypatch, shift):
    squeezed = Mock(wraps=printed.squeezed)
    monkeypatch.setattr(printed, "squeezed", squeezed)
    steps = [chat_call(Step(f"c{n}", "lookup", {"order": f"A{n + shift:03}"}, "")) for n in range(100)]
    turns = [each for n in range(100) for each in (assistant(template(order=f"A{n:03}")), RESULTS[0])]
    assert bool(errors_of(row(ASK, *turns, steps=steps))) == bool(shift)
    assert 100 <= squeezed.call_count < 500
