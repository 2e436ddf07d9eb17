"""A SLURM cluster of one node, whose daemons listen on loopback and end with a `with` block."""

import getpass
import os
import socket
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from ipaddress import ip_address
from pathlib import Path
from time import monotonic, sleep

import psutil

_CONFIGURATION = """\
ClusterName=check
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthType=auth/none
CredType=cred/none
SlurmUser={user}
SlurmdUser={user}
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
KillWait=30
NodeName={host} NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=ALL Default=YES State=UP
"""


class Cluster:
    """Runs SLURM's commands against this cluster, and never against the machine's own."""

    def __init__(self, configuration: Path) -> None:
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("SLURM_", "SBATCH_", "SCANCEL_", "SQUEUE_"))
        }
        self.environment = inherited | {"SLURM_CONF": str(configuration)}

    def run(self, *words: str) -> str:
        return subprocess.check_output(words, env=self.environment, text=True).strip()

    def wait_for_jobs(self) -> None:
        wait_until(lambda: not self.run("squeue", "--noheader"), "the end of all jobs")

    def cancel_jobs(self) -> None:
        self.run("scancel", "--partition=all")
        self.wait_for_jobs()


def wait_until(condition: Callable[[], bool], what: str, seconds: float = 180) -> None:
    deadline = monotonic() + seconds
    while not condition():
        if monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        sleep(0.2)


@contextmanager
def loopback_cluster(folder: Path) -> Iterator[Cluster]:
    """Start the daemons, with their files in `folder`."""
    host = socket.gethostname()
    # The daemons ask for no credentials, and listen on the address of the host's name.
    if not ip_address(socket.gethostbyname(host)).is_loopback:
        raise SystemExit(f"{host} is no name of loopback, so others could reach the daemons")
    for name in ("state", "spool"):
        (folder / name).mkdir(parents=True)
    controller_port, node_port = _two_free_ports()
    configuration = folder / "slurm.conf"
    configuration.write_text(
        _CONFIGURATION.format(
            host=host.partition(".")[0],
            controller_port=controller_port,
            node_port=node_port,
            user=getpass.getuser(),
            folder=folder,
        )
    )
    cluster = Cluster(configuration)
    with ExitStack() as stack:
        for name in ("slurmctld", "slurmd"):
            log = stack.enter_context((folder / f"{name}.log").open("w"))
            daemon = stack.enter_context(
                subprocess.Popen([name, "-D"], env=cluster.environment, stdout=log, stderr=log)
            )
            stack.callback(daemon.terminate)
            _check_addresses(psutil.Process(daemon.pid))
        stack.callback(cluster.cancel_jobs)
        wait_until(lambda: cluster.run("sinfo", "--noheader", "--format=%t") == "idle", "the node")
        yield cluster


def _two_free_ports() -> tuple[int, int]:
    address = ("127.0.0.1", 0)
    with socket.create_server(address) as first, socket.create_server(address) as second:
        return first.getsockname()[1], second.getsockname()[1]


def _check_addresses(daemon: psutil.Process) -> None:
    def addresses() -> list[str]:
        connections = daemon.net_connections()
        return [each.laddr.ip for each in connections if each.status == psutil.CONN_LISTEN]

    wait_until(lambda: bool(addresses()), f"{daemon.name()} to listen", seconds=30)
    if not all(ip_address(address).is_loopback for address in addresses()):
        raise SystemExit(f"{daemon.name()} listens on {addresses()}, and not on loopback alone")
