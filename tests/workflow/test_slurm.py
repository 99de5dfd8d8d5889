import os
import re
import signal
import subprocess
from contextlib import contextmanager

import pytest
from commands import (
    SNAKEMAKE,
    call,
    copy_of_checkout,
    outputs,
    reproduce,
    small_study,
    stored_runs,
    wait_until,
    write_study,
)
from workflow.one_node_slurm import one_node_slurm, queue

pytestmark = [
    pytest.mark.slurm,
    pytest.mark.skipif(not os.environ.get("FEDBANDITS_TEST_SLURM"), reason="opt-in"),
]

# While the file `hold` exists, the second cell waits, and leaves a file named after its job's id.
WAITING = """\
import os, time
from pathlib import Path
import fedbandits as fb

class Waiting(fb.ChoiceRule):
    def __init__(self, setting, number=1):
        super().__init__(setting)
        while number == 2 and Path("hold").exists():
            Path(os.environ["SLURM_JOB_ID"] + ".held").touch()
            time.sleep(0.1)

    def choose(self, contexts, statistics):
        return int((contexts @ statistics.theta).argmax())
"""
STUDY = small_study({"algorithm": "waiting.py", "parameters": {"number": [1, 2, 3]}})
FLAGS = (
    *("--profile", "profiles/slurm", "--configfile", "study.yaml"),
    *("--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1"),
    *("--default-resources", "slurm_partition=lab"),
)


def prepare(folder):
    write_study(folder, STUDY)
    (folder / "waiting.py").write_text(WAITING)


@contextmanager
def submitted(folder, env):
    with (folder / "log").open("w") as log:
        options = {"cwd": folder, "env": os.environ | env, "stdout": log, "stderr": log}
        with subprocess.Popen([*SNAKEMAKE, *FLAGS], **options) as process:
            try:
                yield process
            finally:
                process.kill()


def test_a_pack_survives_edits_a_cancelled_job_and_a_restart(tmp_path):
    local, cluster = tmp_path / "local", tmp_path / "cluster"
    env = copy_of_checkout(cluster)
    prepare(local)
    reproduce(local)
    prepare(cluster)
    (cluster / "hold").touch()

    def once(condition):
        """Wait for the condition, and fail at once if the workflow ends first."""
        wait_until(lambda: condition() or workflow.poll() is not None)
        assert workflow.poll() is None, (cluster / "log").read_text()
        return condition()

    with one_node_slurm():
        with submitted(cluster, env) as workflow:
            (held,) = once(lambda: list(cluster.glob("*.held")))
            finished = stored_runs(cluster / "results/s")
            for name in ("study.yaml", "waiting.py"):
                (cluster / name).write_text("edited (")
            call(["scancel", held.stem])
            once(lambda: len(list(cluster.glob("*.held"))) == 2)
            workflow.send_signal(signal.SIGHUP)
        prepare(cluster)
        with submitted(cluster, env) as workflow:
            advice = once(lambda: re.search(r"scancel \S+\n", (cluster / "log").read_text()))
            assert len(queue()) == 1
            call(advice[0].split())
            (cluster / "hold").unlink()
            assert workflow.wait(600) == 0, (cluster / "log").read_text()
        jobs = [line.split() for line in queue("--states=all", "--sort=i", "--format=%T %P %m %l")]

    assert len(finished) == 1
    assert finished.items() <= stored_runs(cluster / "results/s").items()
    assert outputs(cluster / "results/s") == outputs(local / "results/s")
    # Three tries of one pack, then gather and conclude. The rest stay on the login node.
    states, partitions, memory, times = zip(*jobs, strict=True)
    assert states == ("CANCELLED", "CANCELLED", "COMPLETED", "COMPLETED", "COMPLETED")
    assert set(partitions) == {"lab"}
    assert int(memory[1].rstrip("M")) == 2 * int(memory[0].rstrip("M"))
    assert times[:2] == ("6:00", "8:00")  # the partition's limit
