"""Where a request may go."""

from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address, ip_network

import httpx2

_DEFAULT_PORTS = {"http": 80, "https": 443}

# Both stand for the IPv4 address in their last 32 bits.
_IPV4_MAPPED = IPv6Network("::ffff:0:0/96")
_NAT64 = IPv6Network("64:ff9b::/96")

_GLOBAL_UNICAST = IPv6Network("2000::/3")
# Ranges that `is_global` lets through, in some or all of the Python releases that we support.
_NOT_PUBLIC = (
    ip_network("168.63.129.16/32"),  # Azure's host agent
    ip_network("192.0.0.0/24"),  # protocol assignments
    ip_network("224.0.0.0/4"),  # multicast
    ip_network("2002::/16"),  # 6to4, a tunnel to any IPv4 address
    ip_network("3fff::/20"),  # documentation
)


class Refused(httpx2.TransportError):
    """A request broke one of our own rules, so trying again cannot help.

    The message names no address, and may be shown to anyone.
    """


def origin_of(url: str | httpx2.URL) -> str:
    """`scheme://host:port`, the same for every spelling. Raises ValueError unless it is HTTP."""
    try:
        parsed = httpx2.URL(url)
    except httpx2.InvalidURL as error:
        raise ValueError("This is not a valid address.") from error
    if parsed.scheme not in _DEFAULT_PORTS or not parsed.raw_host:
        raise ValueError("An address starts with http:// or https://, and then a host.")
    port = _DEFAULT_PORTS[parsed.scheme] if parsed.port is None else parsed.port
    if not 0 < port < 2**16:
        raise ValueError("A port is a number from 1 to 65535.")
    host = parsed.raw_host.decode("ascii").lower()
    if ":" in host:
        host = f"[{IPv6Address(host)}]"
    return f"{parsed.scheme}://{host}:{port}"


def is_public(ip: str) -> bool:
    """Whether an IP address belongs to the open internet."""
    address = ip_address(ip)
    if address in _IPV4_MAPPED or address in _NAT64:
        address = IPv4Address(address.packed[-4:])
    if address.version == 6 and address not in _GLOBAL_UNICAST:
        return False
    return address.is_global and not any(address in network for network in _NOT_PUBLIC)


def is_plainly_private(host: str) -> bool:
    """Without a look-up, and so only for an early refusal. Each connection is checked as well."""
    try:
        return not is_public(host)
    except ValueError:
        return host == "localhost"
