from pathlib import Path

import pytest

from replaygate.errors import ReplaygateError
from replaygate.stack.fingerprint import watched_files
from replaygate.stack.loading import read_stack

HEAD = "format: 1\nprovider: openai\nmodel: m\n"
AGENT = "format: 1\nprovider: agent\nagent: app:agent\n"


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def load(text):
    Path("stack.yaml").write_text(text)
    return read_stack("stack.yaml")


@pytest.mark.parametrize(
    ("text", "mistake"),
    [
        (HEAD + "system_promt: p.md", ":4: unknown key `system_promt`. Did you mean `system_prompt`"),
        (HEAD + "model: n", ":4: the key `model` is repeated"),
        (HEAD.replace("1", "2"), ":1: format must be 1"),
        ("format: 1\nprovider: anthropic", ":2: provider anthropic needs the key `model`"),
        (HEAD + "command: [x]", ":4: `command` has no effect"),
        (HEAD + "max_steps: 0", ":4: max_steps"),
        (HEAD + "base_url: localhost:8080", ":4: base_url must start with"),
        (HEAD + "base_url: http://localhost:port", ":4: base_url is no URL"),
        (HEAD + "base_url: https://me@example.com", ":4: base_url must hold no user"),
        (HEAD + "base_url: https://example.com/v1/chat/completions", ":4: base_url must end before"),
        (HEAD + "api_key_env: not-a-name", ":4: api_key_env takes the name"),
        (HEAD + "params:\n  seed: 1\n  tools: []", ":6: params.tools cannot be set"),
        (HEAD + "params: {stream: true}", ":4: params.stream cannot be set"),
        (HEAD + "params: {n: 2}", "use --trials"),
        ("format: 1\nprovider: python\npython: agent.py", ":3: python must be module:function"),
        ("format: 1\nprovider: command\ncommand: python agent.py", ":3: command must be a list"),
        ("format: 1\nprovider: agent\nagent: app.py", ":3: agent must be module:attribute"),
        (AGENT + "deps: deps", ":4: deps must be module:attribute"),
        (AGENT + "model: m", ":4: `model` has no effect with provider agent"),
        (HEAD + "interpreter: python3", ":4: `interpreter` has no effect with provider openai"),
        (HEAD + "headers:\n  api-key: abc", ":5: headers.api-key is a secret"),
        (HEAD + "headers: {api-key: {env: not-a-name}}", ":4: headers.api-key.env takes the name"),
        (HEAD + "headers: {api-key: {evn: KEY}}", "unknown key `evn`"),
        (HEAD + "headers: {'a b': c}", "cannot be the name of a header"),
        (HEAD + 'headers: {a: "b\\nc"}', "must be one line"),
        (HEAD + "system_prompt: gone.md", ":4: system_prompt: gone.md: cannot be read"),
        (HEAD + "tools: stack.yaml", ":4: tools: stack.yaml: "),
    ],
)
def test_a_mistake_names_its_line(text, mistake):
    with pytest.raises(ReplaygateError) as caught:
        load(text)
    assert mistake in str(caught.value)


def test_a_tool_is_defined_once():
    Path("tools.yaml").write_text("- name: a\n- name: b\n- name: b")
    with pytest.raises(ReplaygateError, match="defines b twice"):
        load(HEAD + "tools: tools.yaml")


@pytest.mark.parametrize("ending", ["", "/", "/v1", "/v1/"])
def test_anthropics_base_url_may_have_its_version_or_not(ending):
    stack = load(f"{HEAD.replace('openai', 'anthropic')}base_url: https://example.com{ending}")
    assert stack.settings.url == "https://example.com/v1"


def test_what_a_watch_pattern_covers():
    for name in ("src/a.py", "src/sub/b.py", "src/sub/c.md", "src/.cache/d.py", "[id].ts", ".settings"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()
    assert watched_files(load(HEAD + "watch: [src/sub/, 'src/**/*.py', '[id].ts', .settings]")) == {
        "src/sub/": ["src/sub/b.py", "src/sub/c.md"],
        "src/**/*.py": ["src/a.py", "src/sub/b.py"],
        "[id].ts": ["[id].ts"],
        ".settings": [".settings"],
    }


def test_replay_refuses_a_pattern_that_watches_nothing(project):
    project.stack(watch=["retreival/**"])
    assert "watch: retreival/** matches no file" in project.replay().err
