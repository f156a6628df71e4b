"""Addresses are only classified here. No socket is opened."""

from ipaddress import IPv6Address

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.outbound.addresses import is_public, origin_of

NOT_PUBLIC = {
    "unspecified": ["0.0.0.0", "0.1.2.3", "::"],
    "loopback": ["127.0.0.1", "127.255.255.254", "::1"],
    "private": ["10.0.0.1", "172.16.0.1", "172.31.255.255", "192.168.1.1", "fd00::1", "fec0::1"],
    "shared": ["100.64.0.1", "100.127.255.255"],
    "link-local": ["169.254.0.1", "fe80::1", "fe80::1%eth0"],
    "a cloud host's own": ["169.254.169.254", "168.63.129.16", "100.100.100.200", "192.0.0.192"],
    "many at once": ["224.0.0.1", "239.255.255.250", "255.255.255.255", "ff0e::1"],
    "reserved": ["192.0.2.1", "198.18.0.1", "240.0.0.1", "2001:db8::1", "3fff::1"],
    "tunnelled": ["::127.0.0.1", "2002:7f00:1::", "2001::1", "64:ff9b:1::a00:1"],
}


@pytest.mark.parametrize("kind", NOT_PUBLIC)
def test_an_address_off_the_open_internet_is_not_public(kind):
    assert list(filter(is_public, NOT_PUBLIC[kind])) == []


@pytest.mark.parametrize(
    "ip", ["9.255.255.255", "11.0.0.0", "100.128.0.0", "172.32.0.0", "223.255.255.1", "2600::1"]
)
def test_the_neighbours_of_private_ranges_are_public(ip):
    assert is_public(ip)


@settings(derandomize=True, deadline=None)
@given(st.ip_addresses(v=4), st.sampled_from(["::ffff:", "64:ff9b::"]))
def test_an_ipv4_address_inside_an_ipv6_one_is_judged_as_itself(address, prefix):
    assert is_public(str(IPv6Address(f"{prefix}{address}"))) == is_public(str(address))


@pytest.mark.parametrize(
    ("url", "origin"),
    [
        ("HTTPS://Models.Example/v1?x=1#y", "https://models.example:443"),
        ("https://models.example:443", "https://models.example:443"),
        ("http://models.example", "http://models.example:80"),
        ("http://models.example:pass@other.example:8080", "http://other.example:8080"),
        ("https://bücher.example", "https://xn--bcher-kva.example:443"),
        ("http://[2001:DB8:0:0::1]/", "http://[2001:db8::1]:80"),
    ],
)
def test_every_spelling_of_an_origin_gives_the_same_one(url, origin):
    assert origin_of(url) == origin


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("", "starts with http"),
        ("models.example/v1", "starts with http"),
        ("ftp://models.example", "starts with http"),
        ("http:///v1", "then a host"),
        ("http://models.example:0", "port"),
        ("http://models.example:65536", "port"),
        ("http://models.example:eighty", "not a valid address"),
        ("http://models.example/\n", "not a valid address"),
    ],
)
def test_what_is_no_http_address_is_refused_with_its_cause(url, cause):
    with pytest.raises(ValueError, match=cause):
        origin_of(url)
