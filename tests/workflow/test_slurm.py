import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from commands import (
    call,
    copy_of_checkout,
    outputs,
    reproduce,
    small_study,
    snakemake,
    wait_until,
    write_study,
)
from workflow.one_node_slurm import one_node_slurm, queue

pytestmark = [
    pytest.mark.slurm,
    pytest.mark.skipif(not os.environ.get("FEDBANDITS_TEST_SLURM"), reason="opt-in"),
]

# In the first job that reaches it, this writes the job's id to `victim` and waits to be cancelled.
WAITING = """\
import os, time
from pathlib import Path
import fedbandits as fb

class Waiting(fb.ChoiceRule):
    def choose(self, contexts, statistics):
        if "SLURM_JOB_ID" in os.environ and not Path("victim").exists():
            Path("victim").write_text(os.environ["SLURM_JOB_ID"])
            time.sleep(300)
        return int((contexts @ statistics.theta).argmax())
"""


def test_a_submitted_study_survives_a_cancelled_job_and_edits(tmp_path):
    local, cluster = tmp_path / "local", tmp_path / "cluster"
    env = copy_of_checkout(cluster)
    for folder in (local, cluster):
        write_study(folder, small_study({"algorithm": ["async_fedsuplinucb", "waiting.py"]}))
        (folder / "waiting.py").write_text(WAITING)
    reproduce(local)

    flags = "--profile", "profiles/slurm", "--configfile", "study.yaml"
    flags += "--slurm-init-seconds-before-status-checks", 2, "--seconds-between-status-checks", 1
    flags += "--default-resources", "slurm_partition=lab"
    with ThreadPoolExecutor() as threads, one_node_slurm():
        workflow = threads.freeze(snakemake, *flags, cwd=cluster, env=env)
        victim = cluster / "victim"
        wait_until(lambda: workflow.done() or (victim.exists() and victim.read_text()))
        if not workflow.done():
            for name in ("study.yaml", "waiting.py"):
                (cluster / name).write_text("edited (")
            call(["scancel", victim.read_text()])
        workflow.result()
        jobs = [line.split() for line in queue("--states=all", "--format=%T %P %m %k")]

    assert outputs(cluster / "results/s") == outputs(local / "results/s")
    assert {partition for _, partition, *_ in jobs} == {"lab"}
    assert len(jobs) == 5  # two simulations, one retry, gather and conclude; the rest stay local
    tries = {state: int(memory.rstrip("M")) for state, _, memory, note in jobs if "Waiting" in note}
    assert tries["COMPLETED"] == 2 * tries["CANCELLED"]
