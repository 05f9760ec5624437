"""Finds the URLs and hosts that a network client would contact."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from replaygate.inspectors.shell.options import names, split_arguments, split_git
from replaygate.inspectors.shell.script import UNKNOWN
from replaygate.inspectors.shell.wrappers import SSH_VALUED

_CURL_PROXIES = names("-x --proxy --preproxy --proxy1.0 --socks4 --socks4a --socks5 --socks5-hostname")
_CURL_URLS = _CURL_PROXIES | names("--url --expand-url --doh-url")
CURL_DATA = names(
    "-d --data --data-ascii --data-binary --data-urlencode --json -F --form -H --header --url-query"
)
CURL_FILES = names("""-b -c -D -E -K -o -T --cacert --capath --cert --config --cookie --cookie-jar
    --dump-header --etag-compare --etag-save --key --netrc-file --output --output-dir --stderr --trace
    --trace-ascii --unix-socket --upload-file""")
CURL_VALUED = _CURL_URLS | CURL_DATA | CURL_FILES | names("""-A -C -e -m -P -Q -r -t -u -U -w -X -y -Y -z
    --abstract-unix-socket --alt-svc --aws-sigv4 --cert-type --ciphers --connect-timeout --connect-to
    --continue-at --create-file-mode --crlfile --curves --data-raw --dns-servers --expect100-timeout
    --form-string --ftp-method --ftp-port --hostpubmd5 --hostpubsha256 --hsts --interface --keepalive-time
    --key-type --libcurl --limit-rate --local-port --login-options --mail-auth --mail-from --mail-rcpt
    --max-filesize --max-redirs --max-time --noproxy --oauth2-bearer --parallel-max --pass --pinnedpubkey
    --proto --proto-default --proto-redir --proxy-cacert --proxy-cert --proxy-header --proxy-key --proxy-user
    --pubkey --quote --range --rate --referer --request --request-target --resolve --retry --retry-delay
    --retry-max-time --speed-limit --speed-time --time-cond --tls-max --tls13-ciphers --user --user-agent
    --variable --write-out""")  # fmt: skip
WGET_FILES = names("""-O -o -a -i -P --output-document --output-file --append-output --input-file --post-file
    --body-file --directory-prefix --load-cookies --save-cookies --ca-certificate --certificate --private-key
    --config""")
WGET_VALUED = WGET_FILES | names("""-A -B -D -e -I -l -Q -R -t -T -U -w -X --accept --accept-regex --base
    --bind-address --body-data --connect-timeout --cut-dirs --dns-timeout --domains --exclude-directories
    --exclude-domains --execute --header --http-password --http-user --include-directories --level
    --limit-rate --max-redirect --method --password --post-data --progress --proxy-password --proxy-user
    --quota --read-timeout --referer --reject --reject-regex --secure-protocol --timeout --tries --user
    --user-agent --wait --waitretry --backups --ca-directory --certificate-type --ciphers --compression
    --default-page --follow-tags --ftp-password --ftp-user --ignore-tags --local-encoding --prefer-family
    --private-key-type --regex-type --rejected-log --remote-encoding --report-speed --restrict-file-names
    --retry-on-http-error --start-pos --warc-file""")  # fmt: skip
_HTTPIE_VALUED = names("""-a -A -o -p -s --auth --auth-type --cert --cert-key --max-redirects --output
    --pretty --print --proxy --raw --session --style --timeout --verify""")
_NETCAT_VALUED = names(
    "-c -e -i -I -O -p -P -q -s -T -w -W -x -X --exec --sh-exec --proxy --proxy-type --wait"
)
_COPY_VALUED = names("-c -e -F -i -J -o -P -S --exclude --include --filter --rsh")
_METHOD = re.compile(r"[A-Z]+|get|post|put|patch|delete|head|options")
_SCHEME = re.compile(r"[A-Za-z][\w+.-]*+://")
_REMOTE = re.compile(r"(?:[^/@:]++@)?(\[[^\]]*\]|[^/@:]++):")
_PROXY_VARIABLE = re.compile(r"(?i)(?:https?|ftp|all)_proxy *= *(.+)")
_SOCKET = re.compile(
    r"(?i)(?:/dev/(?:tcp|udp)/|(?:tcp|udp|ssl|openssl)[46]?(?:-connect)?:)(\[[^\]]*\]|[^/:]+)"
)
DOWNLOADERS = names("curl wget wget2 http https xh xhs aria2c fetch nc ncat netcat")


def targets(program: str, words: Sequence[str]) -> list[str]:
    client = _CLIENTS.get(program)
    return [target for target in client(words) if target not in ("", "-")] if client else []


def proxies(settings: Sequence[str]) -> list[str]:
    """The proxies that settings such as `https_proxy=…` name."""
    return [match[1] for setting in settings if (match := _PROXY_VARIABLE.match(setting))]


def sockets(words: Sequence[str]) -> list[str]:
    """The hosts of bash's `/dev/tcp/HOST/PORT` and socat's `TCP:HOST:PORT`."""
    return [match[1] for word in words if (match := _SOCKET.match(word))]


def known_target(target: str) -> str | None:
    """None if the host depends on an expansion. A port that does is dropped."""
    if UNKNOWN not in target or target.startswith("file:"):
        return target
    start = match.end() if (match := _SCHEME.match(target)) else 0
    authority = re.split(r"[/?#]", target[start:], maxsplit=1)[0]
    user, at, machine = authority.rpartition("@")
    host, colon, port = machine.rpartition(":")
    machine = host if colon and UNKNOWN in port and "]" not in port else machine
    if UNKNOWN in machine:
        return None
    return target[:start] + user + at + machine + target[start + len(authority) :]


def _bracketed(host: str) -> str:
    return f"[{host}]" if host.count(":") > 1 and "[" not in host and "/" not in host else host


def _curl(words: Sequence[str]) -> Iterator[str]:
    arguments = split_arguments(words, CURL_VALUED)
    if arguments.has({"-h", "--help", "-V", "--version"}):
        return
    for url in arguments.operands + arguments.values(_CURL_URLS):
        # curl expands `{a,b}` itself, so such a host is not the one written.
        yield url if UNKNOWN in url else re.sub(r"^((?:\w+://)?[^/?#{]*)\{[^{}]*\}", rf"\1{UNKNOWN}", url)
        if "\\@" in url:  # A browser ends the host at a backslash, but curl reads on to the `@`.
            yield url.replace("\\", "%5C")
    for entry in arguments.values({"--resolve"}):
        yield from map(_bracketed, entry.split(":", 2)[-1].split(","))
    for entry in arguments.values({"--connect-to"}):
        yield entry.split(":", 2)[-1].rpartition(":")[0]
    if arguments.has({"-K", "--config"}) and not arguments.operands:
        yield UNKNOWN


def _wget(words: Sequence[str]) -> Iterator[str]:
    arguments = split_arguments([word for word in words if not re.fullmatch("-n[a-zH]+", word)], WGET_VALUED)
    yield from arguments.operands
    yield from proxies(arguments.values({"-e", "--execute"}))
    for source in arguments.values({"-i", "--input-file"}):
        yield source if _SCHEME.match(source) else UNKNOWN


def _httpie(words: Sequence[str]) -> Iterator[str]:
    arguments = split_arguments(words, _HTTPIE_VALUED)
    operands = arguments.operands
    for url in operands[1:2] if len(operands) > 1 and _METHOD.fullmatch(operands[0]) else operands[:1]:
        yield f"localhost{url}" if url.startswith(":") else url
    for proxy in arguments.values({"--proxy"}):
        yield proxy.partition(":")[2]


def _netcat(words: Sequence[str]) -> list[str]:
    arguments = split_arguments(words, _NETCAT_VALUED)
    if arguments.has({"-l", "--listen", "-U"}):
        return []
    return [*map(_bracketed, arguments.operands[:1]), *arguments.values({"-x", "--proxy"})]


def _ssh(words: Sequence[str]) -> list[str]:
    arguments = split_arguments(words, names(SSH_VALUED), in_order=True)
    hosts = arguments.operands[:1] + [host for jumps in arguments.values({"-J"}) for host in jumps.split(",")]
    return [host if _SCHEME.match(host) else _bracketed(host.rpartition("@")[2]) for host in hosts]


def _remotes(words: Sequence[str]) -> Iterator[str]:
    for word in split_arguments(words, _COPY_VALUED).operands:
        if _SCHEME.match(word):
            yield word
        elif match := _REMOTE.match(word):
            yield match[1]


def _git(words: Sequence[str]) -> list[str]:
    _, subcommand, rest = split_git(words)
    if subcommand not in ("clone", "fetch", "pull", "push", "ls-remote"):
        return []
    # Without `@` or `://`, a word with a colon is more often a refspec than a host.
    remotes = [word for word in rest if "://" in word or "@" in word.partition(":")[0]]
    return list(_remotes([word for word in remotes if not word.startswith("file:")]))


def _urls(words: Sequence[str]) -> list[str]:
    return [word for word in words if _SCHEME.match(word)]


_CLIENTS: dict[str, Callable[[Sequence[str]], Iterator[str] | list[str]]] = {
    **dict.fromkeys(("curl", "curlie"), _curl),
    **dict.fromkeys(("wget", "wget2"), _wget),
    **dict.fromkeys(("http", "https", "xh", "xhs"), _httpie),
    **dict.fromkeys(("nc", "ncat", "netcat", "telnet", "ftp"), _netcat),
    **dict.fromkeys(("ssh", "sftp"), _ssh),
    **dict.fromkeys(("scp", "rsync"), _remotes),
    **dict.fromkeys(names("aria2c axel fetch lftp lynx links elinks w3m websocat httpx"), _urls),
    "git": _git,
    "openssl": lambda words: [host for option, host in pairwise(words) if option == "-connect"],
    "socat": sockets,
}
