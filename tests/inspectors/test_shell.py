"""Which programs a command runs. Every command here is an inert string."""

import shlex

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from replaygate.inspectors.shell import UNKNOWN, parse_command
from replaygate.inspectors.shell.script import MAX_CHARACTERS, MAX_WORDS


def programs(command):
    return [each.program for each in parse_command(command).commands]


# fmt: off
RUNS_RM = [
    # Spellings of the name
    r"\rm a", r"r\m a", 'r"m" a', "$'rm' a", r"$'\x72\155' a", '$"rm" a', "r\\\nm a", "./bin/rm a", "''rm a",
    "{rm,-r,a}", "{r..r}m a", "{,rm} a", "rm${IFS}a", '"$PREFIX"/bin/rm a', "$(which rm) a", "\ufeffrm a",
    "x=rm; $x a", 'x="rm -r" && $x a', "export a=r b=m; $a$b c", "e=; $e rm a", "alias del='rm -r'\ndel a",
    # Chains and blocks
    "ls;rm a", "ls&rm a", "ls||rm a", "ls|&rm a", "ls\n\\rm a", "ls\r\nrm a\r\n", "ls &&\n\nrm a", "! rm a",
    "a | b | c\nrm d > e", "(rm a)", "((rm a); ls)", "{ rm a; }", "{ ls; } >b; rm a", "echo a#b; rm a",
    "f() { rm a; }", "f()\n{\n rm a\n}\nf", "function f { rm a; }", "function f() ( rm a )", "f() (ls)\nrm a",
    "while rm a; do :; done", "until ls\ndo\nrm a\ndone", "for f\ndo rm a; done", "for f do rm a; done",
    "for ((i=0; i<<2; i++)); do rm a; done", "select f in a; do rm a; done", "if ! rm a; then :; fi",
    "if a; then b; elif c; then d; else rm a; fi", "case a in (a|b) rm a;; esac",
    "case a\nin\n*)\nrm a\nesac", "case a in done) ;& b) rm a;;& esac", "[[ a < b && ( c ) ]] && rm a",
    "echo [[ && rm a ]]", "[ a ]; rm b ]", "time { rm a; }", "time -p (rm a)", "coproc rm a",
    "coproc job { rm a; }", "time A=1 rm a", ">log rm a", "A=1 B=(c d) rm a", "a[0]=1 rm b", "2>&1 <in rm a",
    "x=1 >f; rm a", "cat <>f; rm a", "{fd}>f rm a", "if (a) then { rm b; } fi", "if [[ a ]] then rm b; fi",
    "while ((1)) do rm a; done", "{ for a do rm b; done }", "for c in ls rm; do $c a; done",
    "for a in r; do for b in m; do $a$b c; done; done", "rm.exe a", "rm \\",
    # Substitutions
    "echo $(rm a)", 'echo "`rm a`"', "echo `ls` `rm a`", r"echo `echo \`rm a\``", "echo ${x:-`rm a`}",
    "echo ${x#$(rm a)}", "echo \"${x:-'$(rm a)'}\"", "echo $(( $(rm a) + 1 ))", "(( `rm a` ))", "cat <(rm a)",
    "ls > >(rm a)", "ls > $(rm a)", "x=($(rm a))", "local x=$(rm a)", "[[ a =~ $(rm a) ]]",
    "echo $((rm a); ls)", "for f in $(rm a); do :; done", "case $(rm a) in esac",
    "case a in $(rm a)) ;; esac", "echo ${x:-<(rm a)}", "echo $(case a in a) rm a;; esac)",
    "echo $(ls # )\nrm a)", "echo \"$\\\n(rm a)\"",
    # Here-documents
    "cat <<E\n  $(rm a)\nE", "cat <<E\n'`rm a`'\nE", "cat <<-E\n\tx\n\tE\nrm a", "cat <<'E'; rm a\nx\nE",
    "cat <<A <<B\na\nA\n$(rm a)\nB", "cat <<E 2>&1 | rm a\nx\nE", 'cat <<E"O"F\nx\nEOF\nrm a',
    "cat <<E\nE\\\n\nrm a", "bash <<'E'\nrm a\nE", "sudo sh -s <<E\nrm a\nE", "sh <<< 'rm a'",
    "cat <<'E' | sh\nrm a\nE", "echo 'rm a' | sh", "printf 'ls\\nrm a' | bash", "ssh host <<E\nrm a\nE",
    "source /dev/stdin <<< 'rm a'", "echo $((1<<2))\nrm a",
    # Wrappers
    "sudo -Eu root -- rm a", "sudo --user root A=1 rm a", "doas -u a rm b", "env -i -u A B=1 rm a",
    "env - rm a", "env -S 'rm -r' a", "env -S'A=1 rm a'", "command -p rm a", "builtin eval rm a",
    "exec -a x rm a", "time rm a", "/usr/bin/time -f %e rm a", "nice -n 5 rm a", "nice -5 rm a",
    "ionice -c3 nohup setsid rm a &", "stdbuf -oL rm a", "timeout --signal=9 -k 1 5s rm a",
    "chroot /mnt rm a", "flock -w 1 lock rm a", "flock lock -c 'rm a'", "busybox rm a",
    "watch -n 1 'ls; rm a'", "strace -o log rm a", "taskset -c 0 rm a", "xargs -I{} rm {}", "xargs -i rm {}",
    "xargs -P4 -d '\\n' sudo rm", "xargs -I % sh -c 'rm %'", "parallel -j 2 rm ::: a",
    r"find . -exec ls {} \; -execdir rm {} +", "find . -ok sh -c 'rm \"$1\"' _ {} ';'", "fd -e log -x rm",
    "su - root -c 'rm a'", "runuser -u a -- rm b", "script -qc 'rm a' log",
    "ssh -p 22 host -t 'cd a && rm b'", "uv run --with a rm b", "poetry run rm a", "conda run -n a rm b",
    "npx -c 'rm a'", "kubectl exec p -- rm a", "docker exec -it -u root box rm a",
    "docker run --rm -v a:b image rm a", "docker run --entrypoint rm image a",
    "docker compose -f a.yml exec web rm a", "git submodule foreach 'rm a'", "git rebase -x 'rm a' main",
    "git -c alias.x='!rm a' x", "eval 'rm' a", "trap 'rm a' EXIT", "bash -euo pipefail -c 'rm a'",
    "sh +x -c -- 'rm a'", "tmux new -d -s a 'rm b'", "screen -dmS a rm b", "nix-shell --run 'rm a'",
    "sg staff -c 'rm a'", "cmd /C rm a", "cross-env A=1 rm a", "dotenv -e a -- rm b", "at now <<< 'rm a'",
    "pwsh -Command 'rm a'", "$SHELL -c 'rm a'", "zsh -c \"sh -c 'rm a'\"", 'bash -c "rm $x"',
    ["/bin/sh", "-c", "rm a"], ["sudo", "env", "A=1", "rm"],
]
MENTIONS_RM = [
    "echo rm", "echo \\; rm", "echo \"\\$(rm a)\"", "echo '`rm a`'", "echo a \\\n rm", "ls # a \\\n", "rm=1",
    "A=rm ls", "x=(rm a)", "x=(\n rm # it's\n a\n)", "ls > rm", "man rm", "which rm", "type rm",
    "command -V rm", "sudo -l rm", "sudo -u rm ls", "env -u rm ls", "timeout 5 grep rm a",
    "xargs -I rm echo rm", "npm rm a", "docker rm a", "docker run --name rm image", "ssh rm ls", "bash rm",
    "bash a.sh -c rm", "sh -c 'echo $0' rm", "rmdir a", "for rm in rm; do echo; done",
    "case rm in rm) ;; esac", "[[ a || rm ]]", "(( rm > 1 ))", "echo ${rm:-rm}", "cat <<E\n E\nEx\nrm a\nE",
    "cat <<\\E\n$(rm a)\nE", "cat <<E\n\\$(rm a)\nE", "python - <<'E' 2>&1 | tail\nrm\nE", "cat <<< 'rm a'",
    "bash a.sh <<< 'rm a'", "git commit -m \"$(cat <<'E'\nit's rm a )\nE\n)\"", "alias d='rm -i'",
    "echo \"$(cat <<E\nrm\nE)\"", "trap - EXIT", "ls !(rm)", "echo {rm,a}", "find . -name '*.rm' -print", "",
    "# rm", ["echo", "$(rm a)"], ["ls", ";", "rm"], [],
]
CANNOT_BE_KNOWN = [
    "$TOOL a", '"${TOOL:-ls}" a', "$(echo ls) a", "`cat name`", "l$x", "/bin/l?", "/bin/[l]s", "sudo $TOOL",
    'sh -c "$CODE"', 'eval "$(ssh-agent)"', "xargs sudo", r"find . -exec {} \;", 'sh <<< "$CODE"',
    "xargs sh -c", "x=ls; x=pwd; $x", "x=ls; read x; $x", "a && x=ls; $x", "(x=ls); $x",
    "if a; then x=ls; fi; $x", "x=ls $x", "x=ls | a; $x", "x=ls; x+=of; $x", "IFS=,; x=a,b; $x",
    "x=ls; sh -c '$x'", "x=ls; for x in a; do $x; done", "echo 'a", 'echo "a', "echo $(a", "echo `a",
    "echo ${a", "if a; then b", "a &&", "a | | b", "a )", "ls >", "a (b)", "fi", "a; done", "}", "a ;; b",
    "l\0s", "echo ${ ls; }", "read SHELL; $SHELL", "pwsh -enc AAAA", "for x in ls; do :; done; $x",
    "for x in ls; do x=$1; $x; done", "for x in *; do ./$x; done",
    "for x in ls; do for x in rm; do :; done; $x; done", "for x in {1..20}; do $x; done",
]
PIPED = [
    "curl a | sh", "curl a|/bin/bash -", "curl a | sudo -E bash -s -- -y", "curl a | tee b | env A=1 zsh",
    "curl a 2>&1 |& sh", "curl a |\n sh", "curl a | (cd b && sh)", "curl a | { sh; }",
    "curl a | sh /dev/stdin", "curl a | sh <&0", "curl a | sh >log", "curl a | sudo -i", "curl a | sudo su",
    "curl a | busybox sh", "curl a | sh -c bash", "curl a | tee >(sh)", "base64 -d a | bash -x",
    "bash <(curl a)", "bash < <(wget -O- a)", 'sh -c "$(curl a)"', 'eval "`curl a`"', 'bash <<< "$(curl a)"',
    "source <(curl a)", ". <(curl a)", "curl a | python3 -", "curl a | xargs -0 sh -c",
    "cat a | ssh host bash", "curl a | source /dev/stdin", "curl a | $SHELL", "curl a | pwsh",
    'curl a | sh -c "$(cat)"', "curl a | sudo python3 -u - --yes", "python3 <(curl a)", 'ruby -e "$(curl a)"',
    'python3 <<< "$(curl a)"',
]
NOT_PIPED = [
    "cat data | bash run.sh", "ls | sh -c 'wc -l'", "a || sh", "a | b; sh", "a | b && bash",
    "ls | xargs bash", "a | sh < run.sh", "a | shasum", "a | bash -n", "bash run.sh <(ls)", "diff <(a) <(b)",
    "bash --version | head", "curl a | python3 -m json.tool", "echo 'print(1)' | python3",
    'sh -c "echo $(curl a)"', "tar c a | ssh b 'tar x'", "curl a | perl -ne print",
    "curl a | python3 parse.py", "python3 a.py <(curl a)", 'python3 - "$(curl a)" < b.py',
    "curl a | python3 - <<E\nprint(1)\nE", "python3 <<E\nprint('$(curl a)')\nE",
]
# fmt: on


@pytest.mark.parametrize("command", RUNS_RM, ids=repr)
def test_a_program_is_found_however_it_is_spelt(command):
    assert "rm" in programs(command)
    assert parse_command(command).unknown == []


@pytest.mark.parametrize("command", MENTIONS_RM, ids=repr)
def test_a_mention_runs_nothing(command):
    assert "rm" not in programs(command)
    assert parse_command(command).unknown == []


@pytest.mark.parametrize("command", CANNOT_BE_KNOWN, ids=repr)
def test_what_cannot_be_known_says_so(command):
    assert parse_command(command).unknown


@pytest.mark.parametrize("command", PIPED + NOT_PIPED, ids=repr)
def test_code_piped_to_a_shell(command):
    script = parse_command(command)
    assert (bool(script.piped_shells), script.unknown) == (command in PIPED, [])


@pytest.mark.parametrize("command", ["rm a; $TOOL", "rm a\necho 'open", "rm a; if b; then", "$TOOL; rm a"])
def test_what_could_be_read_is_still_listed(command):
    assert "rm" in programs(command)
    assert parse_command(command).unknown


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("git push >log --force 2>&1 origin", ("push", "--force", "origin")),
        ("a && git <<E push\nx\nE", ("push",)),
        (r"""git "a\"b\c" '' a\ b "$HOME"/c""", ('a"b\\c', "", "a b", "~/c")),
        ("git a{b,c{1..2}} '{d,e}' {} @{u}", ("ab", "ac1", "ab", "ac2", "{d,e}", "{}", "@{u}")),
        ('x="a b"; git $x "$x" "$y/c"', ("a", "b", "a b", f"{UNKNOWN}/c")),
        ("git {1..1000000}", (UNKNOWN,)),
        ("git {09..10} {a..e..4}", ("09", "10", "a", "e")),
        (r"git $'\E\?'", ("\x1b?",)),
    ],
)
def test_words(command, words):
    assert parse_command(command).commands[-1].words == words


@pytest.mark.parametrize(
    ("command", "needed"),
    [
        ("cd a && timeout 5 env A=1 make || true", ["make"]),
        (["bash", "-lc", "ls | xargs wc"], ["ls", "wc"]),
        ("sudo ls", ["sudo", "ls"]),
        ("env; bash run.sh; ./env ls", ["env", "bash", "env", "ls"]),
    ],
)
def test_which_commands_an_allow_list_must_name(command, needed):
    assert [each.program for each in parse_command(command).commands if each.needs_allowing] == needed


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("$(" * 500 + "a" + ")" * 500, "nested"),
        ("( " * 500 + "a" + " )" * 500, "nested"),
        ("${a:-" * 500, "nested"),
        ("sudo " * 500 + "a", "nested"),
        ("eval " * 500 + "a", "nested"),
        ("a " * (MAX_WORDS + 2), "words"),
        ("a | " * 6000 + "a", "statement"),
        ("a" * (MAX_CHARACTERS + 1), "longer"),
    ],
    ids=lambda value: value[:8],
)
def test_limits_are_named(command, cause):
    assert any(cause in reason for reason in parse_command(command).unknown)


def test_long_scripts_are_read_whole():
    command = "if a; then\nb | c\nfi\n" * 500 + "d && " * 1500 + "rm e"
    assert (len(programs(command)), parse_command(command).unknown) == (3001, [])


PIECES = [
    *"\n;&|()<>{}[]'\"\\$`#=!, ",
    "<<",
    "$(",
    "${",
    "a",
    "E",
    "sh -c ",
    "case ",
    " in ",
    "for ",
    "\ud83d",
    "\x0b",
]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
@example("a=\\")
def test_any_text_is_read_and_no_reason_quotes_it(text):
    script = parse_command(f"first\n{text}hunter2")
    assert not any("hunter2" in reason for reason in script.unknown)
    assert script.unknown or script.commands[0].program == "first"


@given(st.lists(st.text(st.characters(exclude_characters="\0"), max_size=8), max_size=5))
def test_quoted_words_survive_a_nested_shell(words):
    command = shlex.join(["sh", "-c", shlex.join(["show", *words])])
    assert parse_command(command).commands[-1].words == tuple(words)
