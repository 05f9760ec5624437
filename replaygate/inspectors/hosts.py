"""Reads the host out of a URL or an address as a WHATWG client would. Nothing is ever resolved."""

import re
from contextlib import suppress
from functools import lru_cache
from ipaddress import IPv4Network, IPv6Network, ip_network

from msgspec import Struct

from replaygate.errors import UndecidableError
from replaygate.inspectors.addresses import address_of, is_private
from replaygate.inspectors.bom import BOM
from replaygate.inspectors.patterns import lazy

LOCAL_FILE = "file:"

_SPECIAL_SCHEMES = frozenset({"http", "https", "ws", "wss", "ftp"})
_HOSTLESS_SCHEMES = frozenset("about arn cid data doi geo javascript magnet mailto sms tel urn".split())
# Under other schemes, such as s3: or an MCP server's own, a name with no dot is no machine.
_NETWORK_SCHEMES = _SPECIAL_SCHEMES | frozenset(
    """amqp amqps dict ftps git gopher grpc grpcs imap imaps kafka ldap ldaps mariadb memcached mongodb mqtt
    mssql mysql nats nfs pop3 postgres postgresql redis rediss rsync rtsp scp sftp smb smtp smtps socks4
    socks5 socks5h sqlserver ssh tcp telnet tftp udp""".split()
)
_EDGE_SPACE = "".join(map(chr, range(0x21))) + "\xa0" + BOM
_DROPPED = str.maketrans("", "", "\t\r\n")
_WRAPPING_SCHEMES = lazy(r"(?i)(?:(?:jdbc|view-source|blob|jar|filesystem):)*")
_SCHEME = lazy(r"([A-Za-z][A-Za-z0-9+.-]*):")
_AUTHORITY_END = lazy(r"[/\\?#]")
_PLACEHOLDER = lazy(r"<secret:[\w.-]+(?::\d+)?>")
_PLAIN_NAME = lazy(r"(?!.*xn--)(?:[a-z0-9_-]+\.)*[a-z][a-z0-9_-]*")
_WHOLE_URL = lazy(r"(?i)(?:[a-z][a-z0-9+.:-]{0,40}://|(?:https?|wss?|ftp):|file:[/\\])\S+")
# As in spotify:track:1 and items:list. Neither a port, an IPv6 address nor a login fits.
_NAME_WITH_COLON = lazy(r"(?i)(?!.*localhost|[0-9a-f]{1,4}:)([a-z][\w-]*+):[a-z][\w:-]*+")
_ADDRESS_AMONG_WORDS = lazy(r"://|^[^/]*?(?:\w\.[a-z]{2}|\d\.\d++\.\d++\.\d|\blocalhost\b)")
_RELATIVE = lazy(r"[/\\](?![/\\])|\.\.?(?:[/\\]|$)|[?#~]|$")


class Destination(Struct, frozen=True):
    host: str
    """Lower-case ASCII with no root dot, an address in its usual form, or LOCAL_FILE."""
    is_private: bool


def is_whole_url(text: str) -> bool:
    return _WHOLE_URL.fullmatch(text.strip(_EDGE_SPACE)) is not None


def destination_of(text: str, *, may_be_path: bool = False) -> Destination | None:
    """Where a client given `text` would go; None when it names no host.

    With `may_be_path`, `v1/items` is a relative path and not the machine `v1`.
    Raises UndecidableError for a URL whose host cannot be read.
    """
    text = _PLACEHOLDER.sub("secret", text.strip(_EDGE_SPACE).translate(_DROPPED))
    text = _WRAPPING_SCHEMES.sub("", text, count=1)
    if _RELATIVE.match(text):
        return None
    named = _SCHEME.match(text)
    scheme, rest = (named[1].lower(), text[named.end() :]) if named else ("", text)
    if scheme == "file":
        return Destination(LOCAL_FILE, True)
    if scheme in _SPECIAL_SCHEMES:
        return _destination(_authority(rest.lstrip("/\\")))
    if scheme and rest.startswith("//"):
        return _under_other_scheme(scheme, _authority(rest[2:]))
    return None if scheme in _HOSTLESS_SCHEMES else _without_scheme(text, may_be_path)


def _under_other_scheme(scheme: str, authority: str) -> Destination | None:
    if not authority:
        return None
    destination = _destination(authority.rpartition("@")[2].partition(";")[0])
    is_label = destination.host != "localhost" and not {".", ":"} & set(destination.host)
    if is_label and _NETWORK_SCHEMES.isdisjoint(scheme.split("+")):
        return Destination(destination.host, False)
    return destination


def _without_scheme(text: str, may_be_path: bool) -> Destination | None:
    authority = _authority(text.lstrip("/\\"))
    if " " in authority:
        if _ADDRESS_AMONG_WORDS.search(text):
            raise UndecidableError("the address stands among other words")
        return None  # Prose, as in {"host": "the events team"}.
    named = _NAME_WITH_COLON.fullmatch(authority)
    if may_be_path and named and named[1].lower() not in _NETWORK_SCHEMES:
        return None
    machine = authority.rpartition("@")[2]
    if machine.count(":") > 1 and not machine.startswith("["):
        return _destination(f"[{machine}]")
    name, _, port = machine.rpartition(":")
    if name and not port.isdigit() and not machine.endswith("]"):
        machine = name  # The form of scp and git: user@host:path.
    destination = _destination(machine)
    is_bare_word = destination.host == authority.lower() != "localhost" and not {".", ":"} & set(authority)
    return None if may_be_path and is_bare_word and text.startswith(authority) else destination


def _authority(text: str) -> str:
    return _AUTHORITY_END.split(text, maxsplit=1)[0]


def _destination(authority: str) -> Destination:
    machine = authority.rpartition("@")[2]
    return _at_machine(machine) if len(machine) < 300 else _at_machine.__wrapped__(machine)


@lru_cache(maxsize=1024)
def _at_machine(machine: str) -> Destination:
    host = canonical_host(machine)
    if host is None:
        raise UndecidableError("the host of this address cannot be read")
    return Destination(host, is_private(host))


def canonical_host(machine: str) -> str | None:
    """The host in `host[:port]`, or None where a client would refuse it."""
    if _PLAIN_NAME.fullmatch(machine[:254]) and len(machine) < 254:
        return machine
    import ada_url

    if machine.startswith("["):
        machine = re.sub(r"%[^\]]*", "", machine, count=1)
    try:
        host = ada_url.URL(f"http://{machine}/").hostname.rstrip(".")
    except ValueError:
        return None
    # Clients would accept these, but they mark a template or a list that something else fills in.
    if not host or not set(host).isdisjoint("${}*,;'\"`()"):
        return None
    address = address_of(host)
    return host if address is None or address.version == 6 else str(address)


class HostEntry(Struct, frozen=True):
    """One entry of an allow list: a host, all subdomains of one, or a range of addresses."""

    text: str
    name: str = ""
    is_wildcard: bool = False
    network: IPv4Network | IPv6Network | None = None

    @classmethod
    def parse(cls, text: str) -> "HostEntry":
        """Raises ValueError with a hint."""
        with suppress(ValueError):
            return cls(text, network=ip_network(text.strip("[]"), strict=False))
        name = text.removeprefix("*.")
        host = None if set(name) & set("/\\:@?# ") or name.startswith(".") else canonical_host(name)
        if host is None:
            raise ValueError(_hint(text))
        if address := address_of(host):
            return cls(text, network=ip_network(address))
        return cls(text, host, is_wildcard=name != text)

    def covers(self, host: str) -> bool:
        if self.network is not None:
            address = address_of(host)
            return address is not None and address in self.network
        if self.is_wildcard:
            return host.endswith(f".{self.name}") and all(host.split("."))
        return host == self.name


def _hint(entry: str) -> str:
    if entry.startswith("."):
        return f'is no host. For its subdomains, write "*{entry}"'
    if "*" in _authority(entry.rpartition("//")[2])[1:]:
        return 'has a misplaced *. A wildcard stands first, as in "*.example.com"'
    if re.fullmatch(r"[\d.]+/\d+|[\da-f]*:[\da-f:]+/\d+", entry):
        return "is no valid CIDR range, such as 10.0.0.0/8 or fd00::/8"
    try:
        destination = destination_of(entry.replace("*.", "", 1))
    except UndecidableError:
        destination = None
    if destination is None or destination.host == LOCAL_FILE:
        return "is no host, *.wildcard or CIDR range. To pass any public host, leave `allow` out"
    host = f"*.{destination.host}" if "*." in entry else destination.host
    return f"must be a host, with no scheme, port or path. Write `{host}`"
