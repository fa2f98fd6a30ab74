"""A real SLURM on one machine: a login host with the controller, and two nodes.

Each host has its own network, host name and process table, and they share the file system. They are joined by
a bridge with no route outside. All of it lives in the login host's namespaces, whose first process reads from
a pipe of ours: when the tests end, however they end, the kernel removes every process and link.

Commands and jobs run as an ordinary user, from whom the site hides its nodes. That user exists only there.
"""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from knapscape.kernels.cache import cache_root
from tests.cluster.user import AS_USER, GROUP, PASSWD, give, opening_script

ADDRESSES = {"login": "10.213.0.1", "n1": "10.213.0.11", "n2": "10.213.0.12"}
NODES = ("n1", "n2")
PATIENCE = 600
"""Seconds after which a wait counts as a hang. It is generous, as the machine may be busy."""

CONFIGURATION = """\
ClusterName=test
SlurmctldHost=login
SlurmUser=root
AuthType=auth/munge
# A requeued job waits for cred_expire seconds.
AuthInfo=socket={folder}/munge/socket,cred_expire=10
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MessageTimeout=30
MinJobAge=3600
ReturnToService=2
EnforcePartLimits=ALL
PrivateData=nodes
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/%n.pid
NodeName=n1 CPUs=4 RealMemory=4000
NodeName=n2 CPUs=3 RealMemory=4000
PartitionName=main Nodes=ALL Default=YES State=UP
"""

LOGIN = """
set -e
hostname login
mount --bind hosts /etc/hosts
mount --bind nsswitch.conf /etc/nsswitch.conf
mount --bind passwd /etc/passwd
mount --bind group /etc/group
mount -t tmpfs none /run
source opening.sh
ip link set lo up
ip link add switch type bridge
ip address add "$1/24" dev switch
ip link set switch up
mungekey --create --keyfile munge/key
munged --force --key-file "$PWD/munge/key" --socket "$PWD/munge/socket" --pid-file "$PWD/munge/pid" \\
    --seed-file "$PWD/munge/seed" --log-file "$PWD/munge/log"
slurmctld -D >controller.log 2>&1 </dev/null &
echo ready
read -r
"""

WIRING = """
set -e
ip netns add "$1"
ip link add "$1" type veth peer name eth0 netns "$1"
ip link set "$1" master switch up
ip -n "$1" address add "$2/24" dev eth0
ip -n "$1" link set eth0 up
ip -n "$1" link set lo up
"""


def wait_for(condition, what):
    """Poll until `condition()` is true, and return its value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.2)
    return value


class Slurm:
    def __init__(self):
        # Short, because it holds sockets, and it is the jobs' TMPDIR.
        self.folder = Path(tempfile.mkdtemp(prefix="slurm", dir="/tmp"))
        self.environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("SLURM", "SBATCH", "SRUN", "XDG_"))
        }
        self.home = self.folder / "home"
        self.environment |= {
            "SLURM_CONF": str(self.folder / "slurm.conf"),
            "TMPDIR": str(self.folder),
            "HOME": str(self.home),
            # The user can write to neither the checkout nor the interpreter's folders.
            "NUMBA_CACHE_DIR": str(self.home / "kernels"),
            "PYTHONPYCACHEPREFIX": str(self.home / "bytecode"),
        }
        # A job starts a dozen interpreters, and each would compile all of Ray again.
        self.environment.pop("PYTHONDONTWRITEBYTECODE", None)
        self.hosts, self._first_processes = {}, {}

    def start(self):
        self.folder.chmod(0o1777)
        shutil.copytree(cache_root(), self.home / "kernels", ignore=shutil.ignore_patterns("*.tmp*"))
        give(self.home)
        (self.folder / "passwd").write_text(PASSWD.format(home=self.home))
        (self.folder / "group").write_text(GROUP)
        (self.folder / "opening.sh").write_text(opening_script())
        (self.folder / "munge").mkdir()
        (self.folder / "slurm.conf").write_text(CONFIGURATION.format(folder=self.folder))
        (self.folder / "nsswitch.conf").write_text("passwd: files\ngroup: files\nhosts: files\n")
        hosts = {"localhost": "127.0.0.1"} | ADDRESSES
        (self.folder / "hosts").write_text("".join(f"{address} {name}\n" for name, address in hosts.items()))
        self._boot("login", ["unshare", "--net"], LOGIN, ADDRESSES["login"])
        for node in NODES:
            self.admin("bash", "-c", WIRING, "wiring", node, ADDRESSES[node])
        self.revive()

    def _boot(self, host, entry, script, argument):
        isolation = ["--uts", "--pid", "--fork", "--mount-proc", "--kill-child"]
        self.hosts[host] = process = subprocess.Popen(
            [*entry, *isolation, "bash", "-c", script, host, argument],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        assert process.stdout.readline() == "ready\n", f"{host} did not boot"
        chain = psutil.Process(process.pid).children(recursive=True)
        self._first_processes[host] = next(link for link in chain if link.name() == "bash")

    def _enter(self, cwd):
        target = f"--target={self._first_processes['login'].pid}"
        return ["nsenter", target, "--net", "--uts", "--pid", "--mount", "env", f"--chdir={cwd}"]

    def boot_nodes(self):
        """Boot the nodes that are off."""
        script = 'hostname "$1"; slurmd -D -N "$1" >>"$1.log" 2>&1 </dev/null & echo ready; read -r'
        for node in NODES:
            if node not in self.hosts:
                self.admin("ip", "link", "set", node, "up")
                entry = [*self._enter(self.folder), "nsenter", f"--net=/run/netns/{node}", "unshare"]
                self._boot(node, entry, script, node)

    def revive(self):
        """Boot the nodes that are off, and wait until both are free."""
        self.boot_nodes()
        states = ("sinfo", "--noheader", "--Node", "--format=%t")
        wait_for(lambda: self.admin(*states, status=None).stdout.split() == ["idle", "idle"], "idle nodes")

    def _halt(self, host):
        with self.hosts[host]:
            self._first_processes[host].kill()
        del self.hosts[host]

    def crash(self, node, unplugged=False):
        """Kill every process of a node at once. SLURM is told, which saves waiting for its SlurmdTimeout.

        An `unplugged` node does not even close its connections, as after a power cut.
        """
        if unplugged:
            self.admin("ip", "link", "set", node, "down")
        self._halt(node)
        self.admin("scontrol", "update", f"NodeName={node}", "State=DOWN", "Reason=Not responding")

    @contextmanager
    def silenced(self, host):
        """A host that SLURM takes for healthy, but whose daemon does nothing."""
        children = self._first_processes[host].children()
        daemon = next(child for child in children if child.name() in ("slurmd", "slurmctld"))
        daemon.suspend()
        try:
            yield
        finally:
            daemon.resume()

    def stop(self):
        for process in reversed(self.hosts.values()):
            process.communicate()
        shutil.rmtree(self.folder)

    def run(self, *command, **options):
        """Run a command on the login host, as the ordinary user."""
        return self.admin(*AS_USER, *command, **options)

    def admin(self, *command, cwd=None, status=0, **variables):
        """Run a command on the login host, as root."""
        result = subprocess.run(
            [*self._enter(cwd or self.folder), *map(str, command)],
            env=self.environment | variables,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert status in (None, result.returncode), f"{command}:\n{result.stdout}{result.stderr}"
        return result

    def field(self, job, name):
        """A field of squeue's, such as State or RestartCnt."""
        command = ("squeue", "--noheader", "--states=all", f"--jobs={job}", f"--Format={name}:200")
        return self.run(*command).stdout.strip()

    def processes(self, node, job):
        """The processes of a job on a node, with their command lines."""
        found = {}
        for process in self._first_processes[node].children(recursive=True):
            with suppress(psutil.Error):
                variable = process.environ().get
                task = f"{variable('SLURM_ARRAY_JOB_ID')}_{variable('SLURM_ARRAY_TASK_ID')}"
                if job in (variable("SLURM_JOB_ID"), task):
                    found[process] = " ".join(process.cmdline())
        return found
