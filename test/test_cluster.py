import os
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import maxfollow_ros

# Ending the first process of a PID namespace ends every process that Ray started.
ISOLATED = shlex.split("unshare --map-root-user --net --pid --fork --kill-child --mount-proc")
HAS_TOOLS = shutil.which("ip") and shutil.which("unshare")
CAN_ISOLATE = HAS_TOOLS and not subprocess.run([*ISOLATED, "true"]).returncode


@pytest.mark.skipif(not CAN_ISOLATE, reason="needs iproute2 and network namespaces")
@pytest.mark.parametrize("scenario", ["two_nodes", "local"])
def test_on_a_real_cluster(scenario, tmp_path):
    script = Path(__file__).with_name("cluster_scenarios.py")
    quiet = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_AUTH_MODE": "disabled"}
    if scenario == "two_nodes":
        quiet["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # no search for an outside address
    command = [*ISOLATED, sys.executable, script, scenario]
    subprocess.run(command, cwd=tmp_path, env=os.environ | quiet, check=True, timeout=400)


def test_an_address_with_no_cluster_is_refused(shipped):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for address in (f"127.0.0.1:{closed.getsockname()[1]}", "127.0.0.1"):
            with pytest.raises(maxfollow_ros.InputError, match=f"cannot reach Ray at '{address}'"):
                maxfollow_ros.evaluate(shipped, ray=address)
