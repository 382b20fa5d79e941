"""A ROS graph of its own, which can neither see nor reach a real robot's."""

import contextlib
import os
import secrets
import socket
from collections.abc import Iterator

from maxfollow_ros.errors import InputError
from maxfollow_ros.files import SHARE

# DDS gives domain d the 250 UDP ports from 7400 + 250 d. Past 100 they are the system's to lend.
_FIRST_PORT, _PORTS_A_DOMAIN, _DOMAINS = 7400, 250, range(1, 101)
_OVERRIDING = (
    "FASTDDS_ENVIRONMENT_FILE",
    "ROS2_EASY_MODE",
    "ROS_DISCOVERY_SERVER",
    "ROS_LOCALHOST_ONLY",
    "ROS_STATIC_PEERS",
    "ROS_SUPER_CLIENT",
)


@contextlib.contextmanager
def private_graph() -> Iterator[None]:
    """Nodes that start inside the block talk only on loopback, in an unused domain."""
    before = dict(os.environ)
    profile = str(SHARE / "config" / "fastdds-loopback.xml")
    with _unused_domain() as domain:
        for name in _OVERRIDING:
            os.environ.pop(name, None)
        os.environ.update(
            ROS_DOMAIN_ID=str(domain),
            RMW_IMPLEMENTATION="rmw_fastrtps_cpp",  # the one that reads the profile
            ROS_AUTOMATIC_DISCOVERY_RANGE="SYSTEM_DEFAULT",  # leaves discovery to the profile
            FASTRTPS_DEFAULT_PROFILES_FILE=profile,  # Kilted warns of it, but Jazzy reads no other
            FASTDDS_DEFAULT_PROFILES_FILE=profile,
            SKIP_DEFAULT_XML_FILE="1",  # a profile in the current directory would replace ours
        )
        try:
            yield
        finally:
            os.environ.clear()
            os.environ.update(before)


@contextlib.contextmanager
def _unused_domain() -> Iterator[int]:
    """A domain that is not the user's and has no port in use, claimed by holding its last port."""
    domains = [domain for domain in _DOMAINS if str(domain) != os.environ.get("ROS_DOMAIN_ID")]
    for domain in secrets.SystemRandom().sample(domains, len(domains)):
        first = _FIRST_PORT + _PORTS_A_DOMAIN * domain
        try:
            for port in range(first, first + _PORTS_A_DOMAIN - 1):
                _bind(port).close()
            claim = _bind(first + _PORTS_A_DOMAIN - 1)
        except OSError:
            continue
        with claim:
            yield domain
        return
    raise InputError("found no unused ROS domain on the loopback interface: is it up?")


def _bind(port: int) -> socket.socket:
    with contextlib.ExitStack() as on_failure:
        held = on_failure.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        held.bind(("127.0.0.1", port))
        on_failure.pop_all()
    return held
