"""`maxfollow demo`, as a user runs it."""

import contextlib
import json
import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from policy_tools import save_untrained
from probing import PATIENCE
from support import MAXFOLLOW, needs_osmesa, score_offline

from maxfollow_ros.ensemble.constituents import load_constituents
from maxfollow_ros.files import SHARE
from maxfollow_ros.sim.catalogue import describe_task

ON_EVERY_INTERFACE = """<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <participant profile_name="mine" is_default_profile="true"><rtps/></participant>
</profiles>"""


def in_lock_step(*flags):
    """The score, and the account."""
    command = [MAXFOLLOW, "demo", "--lock-step", "--json", *flags]
    run = subprocess.run(command, capture_output=True, text=True, timeout=400, check=True)
    return json.loads(run.stdout), run.stderr


def test_in_lock_step_the_demo_repeats_an_offline_evaluation(shipped):
    score, account = in_lock_step("--episodes", "3", "--seed", "40")
    assert score == pytest.approx(score_offline(shipped, range(40, 43)).model_dump(), abs=1e-6)
    assert "leading: reach" in account


def test_a_randomised_cell_has_the_same_noise_in_the_demo_as_offline(tmp_path):
    task = describe_task(str(SHARE / "config" / "cells" / "bottle_onto_stand.yaml"))
    save_untrained(load_constituents(task, ["reach"]), tmp_path)
    score, _ = in_lock_step("--bundle", tmp_path)
    assert score == pytest.approx(score_offline(tmp_path, [0]).model_dump(), abs=1e-6)


@needs_osmesa
def test_the_demo_records_a_video(tmp_path):
    score, _ = in_lock_step("--video", tmp_path / "a run.WEBP")
    assert score["success"] == 1
    video = Image.open(tmp_path / "a run.WEBP")
    first = np.array(video.convert("RGB"), int)
    video.seek(100)
    assert np.abs(np.array(video.convert("RGB")) - first)[:, :480].mean() > 2  # the arm has moved


def udp_addresses(pid):
    """The local addresses of a process's UDP sockets, in the hexadecimal of /proc."""
    held = {str(link.readlink()) for link in Path(f"/proc/{pid}/fd").iterdir()}
    rows = [line.split() for line in Path("/proc/net/udp").read_text().splitlines()[1:]]
    return {row[1].split(":")[0] for row in rows if f"socket:[{row[9]}]" in held}


def is_alive(pid):
    with contextlib.suppress(OSError):
        return bool(Path(f"/proc/{pid}/cmdline").read_bytes())
    return False


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_demo_stays_on_loopback_and_leaves_no_process_behind(probe, tmp_path, number):
    for name in ("FASTRTPS", "FASTDDS"):  # Fast DDS looks for these where it runs
        (tmp_path / f"DEFAULT_{name}_PROFILES.xml").write_text(ON_EVERY_INTERFACE)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([MAXFOLLOW, "demo"], cwd=tmp_path, **pipes) as demo:
        try:
            assert any("leading" in line for line in demo.stdout)
            nodes = Path(f"/proc/{demo.pid}/task/{demo.pid}/children").read_text().split()
            assert [udp_addresses(pid) for pid in nodes] == [{"0100007F"}] * 2
            own_domain = f"ROS_DOMAIN_ID={os.environ['ROS_DOMAIN_ID']}"
            assert own_domain not in Path(f"/proc/{nodes[0]}/environ").read_text().split("\0")
        finally:
            demo.send_signal(number)
        assert "Traceback" not in demo.communicate(timeout=PATIENCE)[1]
    probe.until(lambda: not any(map(is_alive, nodes)))
