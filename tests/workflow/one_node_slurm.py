"""A real SLURM with one node, listening on loopback alone. Needs root and Debian's packages."""

import ipaddress
import os
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from commands import call, wait_until

# The executor plugin drops SLURM_CONF before its inner srun, so only this path works.
CONF = Path("/etc/slurm/slurm.conf")
MARK = "# Written by the tests of fedbandits.\n"


def _settings(folder, host):
    return MARK + "\n".join(
        [
            "ClusterName=test",
            f"SlurmctldHost={host}(127.0.0.1)",
            "CommunicationParameters=NoCtldInAddrAny,NoInAddrAny",
            "SlurmUser=root",
            "AuthType=auth/munge",
            f"AuthInfo=socket={folder}/munge.sock",
            f"StateSaveLocation={folder}/state",
            f"SlurmdSpoolDir={folder}/spool",
            *(f"Slurm{part}PidFile={folder}/{part}.pid" for part in ("ctld", "d")),
            *(f"Slurm{part}LogFile={folder}/{part}.log" for part in ("ctld", "d")),
            "ProctrackType=proctrack/linuxproc",
            "TaskPlugin=task/none",
            "JobAcctGatherType=jobacct_gather/none",
            "AccountingStorageType=accounting_storage/none",
            "MpiDefault=none",
            "SelectType=select/cons_tres",
            "SelectTypeParameters=CR_CPU_Memory",
            "SchedulerParameters=batch_sched_delay=0,sched_interval=1",
            "SlurmdParameters=config_overrides",
            "ReturnToService=2",
            "MinJobAge=600",
            f"NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000",
            "PartitionName=debug Nodes=ALL Default=YES MaxTime=INFINITE DefMemPerCPU=500",
            "PartitionName=lab Nodes=ALL MaxTime=8 DefMemPerCPU=500\n",
        ]
    )


def queue(*flags):
    return call(["squeue", "--noheader"], *flags).stdout.splitlines()


def _empty_queue():
    for job in queue("--format=%i"):
        call(["scancel", job], status=None)
    wait_until(lambda: not queue(), 60)


@contextmanager
def _daemon(*command):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.terminate()


@contextmanager
def one_node_slurm():
    host = socket.gethostname().split(".")[0]
    if CONF.exists() and not CONF.read_text().startswith(MARK):
        raise RuntimeError(f"{CONF} belongs to a real cluster, which this test will not touch")
    if not ipaddress.ip_address(socket.gethostbyname(host)).is_loopback:
        raise RuntimeError(f"SLURM would listen on {host}'s address, which is not loopback")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-")))
        for name in ("state", "spool"):
            (folder / name).mkdir()
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))
        CONF.parent.mkdir(exist_ok=True)
        CONF.write_text(_settings(folder, host))
        stack.callback(CONF.unlink)
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        stack.enter_context(_daemon("munged", "-F", "-f", f"--socket={folder}/munge.sock", *files))
        wait_until((folder / "munge.sock").exists, 30)
        stack.enter_context(_daemon("slurmctld", "-D", "-c"))
        stack.enter_context(_daemon("slurmd", "-D", "-c"))
        wait_until(lambda: "idle" in call(["sinfo", "--noheader"], status=None).stdout, 60)
        stack.callback(_empty_queue)
        yield
