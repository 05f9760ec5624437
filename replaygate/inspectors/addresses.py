"""Which hosts are private. Python's own `is_private` misses CGNAT and varies by version."""

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

_IPV4_RANGES = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.168.0.0/16"
_IPV6_RANGES = "::/127 fc00::/7 fe80::/10 fec0::/10"
PRIVATE_RANGES = [ip_network(cidr) for cidr in _IPV4_RANGES.split() + _IPV6_RANGES.split()]
PRIVATE_SUFFIXES = (".localhost", ".local", ".internal", ".localdomain", ".home.arpa")
# Prefixes whose last 32 bits are an IPv4 address: mapped, translated, NAT64, and the old compatible form.
_IPV4_CARRIERS = {0xFFFF, 0xFFFF_0000, 0x64_FF9B << 64, 0}


def address_of(host: str) -> IPv4Address | IPv6Address | None:
    """The address that a canonical host spells; None for a name."""
    try:
        address = ip_address(host.strip("[]"))
    except ValueError:
        return None
    number = int(address)
    if address.version == 6 and number > 1 and number >> 32 in _IPV4_CARRIERS:
        return IPv4Address(number & 0xFFFF_FFFF)
    return address


def is_private(host: str) -> bool:
    address = address_of(host)
    if address is None:
        return "." not in host or host.endswith(PRIVATE_SUFFIXES)
    return any(address in network for network in PRIVATE_RANGES)
