"""Which addresses set-up may reach."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

Address = IPv4Address | IPv6Address
Endpoint = tuple[str, int]

PROXY_PORT = 31280
"""On the sandbox's own loopback."""
LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
PROXY_URL = f"http://127.0.0.1:{PROXY_PORT}"
THROUGH_THE_PROXY = {
    **dict.fromkeys(("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"), PROXY_URL),
    **dict.fromkeys(("no_proxy", "NO_PROXY"), ",".join(LOOPBACK_NAMES)),
    "YARN_HTTPS_PROXY": PROXY_URL,
    "NODE_USE_ENV_PROXY": "1",
    "JAVA_TOOL_OPTIONS": "-Daether.connector.http.useSystemProperties=true "
    + " ".join(
        f"-D{scheme}.proxyHost=127.0.0.1 -D{scheme}.proxyPort={PROXY_PORT}" for scheme in ("http", "https")
    ),
}
# Else these two ask the index about what they have already, and fail.
OFFLINE = {"UV_OFFLINE": "1", "CARGO_NET_OFFLINE": "true"}

# Not `is_global`: that also refuses the documentation ranges, where some package caches answer.
INTERNAL = {
    "this machine": ("0.0.0.0/8", "127.0.0.0/8", "::/96"),
    "a link-local address": ("169.254.0.0/16", "fe80::/10"),
    "a private network": (
        *("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10"),
        *("fc00::/7", "fec0::/10", "64:ff9b:1::/48"),
    ),
    "a cloud's own service": ("168.63.129.16/32", "192.0.0.0/24"),
    "not one host": ("224.0.0.0/3", "ff00::/8"),
}
NETWORKS = [(ip_network(block), reason) for reason, blocks in INTERNAL.items() for block in blocks]
NAT64 = ip_network("64:ff9b::/96")


@dataclass(frozen=True)
class Egress:
    trusted: frozenset[Endpoint] = frozenset()
    """The operator's own indexes, which are reached wherever they are."""
    proxies: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The operator's proxy for each scheme, and under `no` the hosts that go round it."""


def refusal(address: Address, own: Collection[Address]) -> str | None:
    """What this address is, if it is out of bounds. `own` holds the addresses of this machine."""
    address = _unwrapped(address)
    if address in own:
        return "this machine"
    return next((reason for network, reason in NETWORKS if address in network), None)


def _unwrapped(address: Address) -> Address:
    """Without its zone, and as IPv4 where it only carries such an address."""
    if isinstance(address, IPv4Address):
        return address
    if address in NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or ip_address(address.packed)
