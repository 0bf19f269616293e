"""The rules on addresses, as a pure function: nothing here opens a connection."""

from ipaddress import IPv6Address, ip_address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from citriage.sandbox.egress import refusal

OWN = {ip_address("198.51.100.7"), ip_address("2001:db8::7")}


@pytest.mark.parametrize(
    ("addresses", "reason"),
    [
        ("127.0.0.1 127.9.9.9 0.0.0.0 ::1 :: ::127.0.0.1 198.51.100.7 2001:db8::7%eth0", "this machine"),
        ("169.254.0.1 169.254.255.255 fe80::1%eth0", "a link-local address"),
        (
            "10.0.0.1 172.16.0.0 172.31.255.255 192.168.1.1 100.64.0.1 100.127.255.255 fd00::1",
            "a private network",
        ),
        ("224.0.0.1 255.255.255.255 ff02::1", "not one host"),
        ("203.0.113.5 198.51.100.8 172.32.0.0 100.128.0.0 2001:db8::8", None),
    ],
)
def test_what_an_address_is(addresses, reason):
    assert {refusal(ip_address(address), OWN) for address in addresses.split()} == {reason}


@given(st.ip_addresses(v=4))
def test_wrapping_an_address_in_ipv6_changes_nothing(address):
    wrapped = [
        IPv6Address(f"::ffff:{address}"),
        IPv6Address(f"64:ff9b::{address}"),
        IPv6Address(0x2002 << 112 | int(address) << 80),
    ]
    assert {refusal(form, OWN) for form in wrapped} == {refusal(address, OWN)}
