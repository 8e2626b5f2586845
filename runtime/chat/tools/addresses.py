"""Which network addresses an agent may fetch from."""

from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_network

Address = IPv4Address | IPv6Address

_UNICAST = IPv6Network("2000::/3")
_TRANSLATED = IPv6Network("64:ff9b::/96")  # NAT64: the last 32 bits are the IPv4 address that is reached
# Some or all versions of Python call these global: protocols' own ranges, tunnels, and Azure's host service.
_SPECIAL = [
    ip_network(each)
    for each in ("192.0.0.0/24", "192.88.99.0/24", "168.63.129.16/32", "2001::/23", "2002::/16", "3fff::/20")
]


def is_allowed(address: Address, private: Sequence[IPv4Network | IPv6Network] = ()) -> bool:
    """True for an address of the public internet, and for one in the `private` networks."""
    if isinstance(address, IPv6Address) and (address.ipv4_mapped or address in _TRANSLATED):
        address = IPv4Address(address.packed[-4:])
    if any(address in network for network in private):
        return True
    if address.is_multicast or any(address in network for network in _SPECIAL):
        return False
    return address.is_global and (address.version == 4 or address in _UNICAST)
