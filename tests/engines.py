"""Real engines whose workers cannot see the client's folders."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from harness import ROOT, is_running, need_program, wait_until
from redis_server import free_port


def hiding(folder, setup=""):
    """The words that run a program with an empty folder in this one's place."""
    script = (
        f'mount -t tmpfs none {shlex.quote(str(folder))} && cd / && {setup or ":"} && exec "$@"'
    )
    words = [need_program("unshare"), "-rm", "/bin/sh", "-c", script, "sh"]
    if subprocess.run([*words, "true"], check=False, capture_output=True).returncode != 0:
        pytest.skip("this machine does not let a test make its own mounts")
    return words


def descendants(pid):
    children = []
    for file in Path(f"/proc/{pid}/task").glob("*/children"):
        try:
            children += map(int, file.read_text().split())
        except OSError:
            continue
    return [each for child in children for each in (child, *descendants(child))]


def named(pids, *words):
    """Those of the processes that have all of these among their arguments."""
    found = []
    for pid in pids:
        try:
            argv = Path(f"/proc/{pid}/cmdline").read_text(errors="replace").split("\0")
        except OSError:
            continue
        if is_running(pid) and set(words) <= {os.path.basename(word) for word in argv}:
            found.append(pid)
    return found


class Slurm:
    """Two nodes of one CPU each, in a network that has only loopback."""

    def __init__(self, folder, hidden):
        self.folder, home = folder, ROOT / ".deps/servers/usr"
        if not (home / "bin/srun").exists():
            pytest.skip("Slurm is not installed; scripts/setup --all does that")
        if os.geteuid() != 0:
            pytest.skip("Slurm's daemons need root")
        (plugins,) = home.glob("lib/*/slurm-wlm")
        (folder / "state").mkdir(parents=True)
        (folder / "key").write_bytes(os.urandom(128))
        (folder / "key").chmod(0o600)
        settings = f"""
            ClusterName=test SlurmctldHost=localhost(127.0.0.1) SlurmUser=root AuthType=auth/munge
            AuthInfo=socket={folder}/socket PluginDir={plugins} PlugStackConfig=/dev/null
            CommunicationParameters=NoCtldInAddrAny,NoInAddrAny StateSaveLocation={folder}/state
            SlurmdSpoolDir={folder}/spool-%n SlurmctldPidFile={folder}/controller.pid
            SlurmdPidFile={folder}/%n.pid ProctrackType=proctrack/linuxproc TaskPlugin=task/none
            MpiDefault=none MailProg=/bin/true SelectType=select/cons_tres ReturnToService=2
            SelectTypeParameters=CR_CPU SlurmdParameters=config_overrides
        """.split()
        for number in 1, 2:
            node = f"NodeName=n{number} NodeHostname=localhost NodeAddr=127.0.0.1"
            settings.append(f"{node} Port=1682{number} CPUs=1")
        settings.append("PartitionName=p Nodes=n1,n2 Default=YES State=UP")
        (folder / "slurm.conf").write_text("\n".join(settings) + "\n")

        # The daemons do not find "localhost" unless there is a second address.
        files = "--key-file key --socket $PWD/socket --pid-file pid --seed-file seed --log-file log"
        script = f"""
            ip link set lo up && ip addr add 127.0.0.2/8 dev lo && hostname localhost || exit
            mount -t tmpfs none {hidden}
            munged -F -f {files} &
            until [ -e socket ]; do sleep 0.05; done
            for node in n1 n2; do slurmd-wlm -D -N $node -d {home}/sbin/slurmstepd-wlm & done
            while :; do slurmctld-wlm -D; done
        """
        self.variables = {
            "LD_LIBRARY_PATH": f"{plugins}:{plugins.parent}",
            "SLURM_CONF": f"{folder}/slurm.conf",
        }
        env = {
            **os.environ,
            **self.variables,
            "PATH": f"{home}/sbin:{os.environ['PATH']}:/usr/sbin",
        }
        apart = [need_program("unshare"), "-nump", "--fork", "--kill-child", "--mount-proc"]
        with open(folder / "output", "wb") as log:
            self.process = subprocess.Popen(
                [*apart, "/bin/sh", "-c", script], cwd=folder, env=env, stdout=log, stderr=log
            )
        self.home = home
        wait_until(lambda: descendants(self.process.pid) or self.process.poll() is not None)
        if self.process.poll() is not None:
            pytest.skip("this machine does not let a test make its own network")

    def words(self, program, *args):
        variables = [f"{name}={value}" for name, value in self.variables.items()]
        enter = [need_program("nsenter"), "--net", "--uts", "-t", str(self.process.pid)]
        return [*enter, "env", *variables, str(self.home / "bin" / program), *args]

    @property
    def command(self):
        return shlex.join(self.words("srun", "-n1"))

    def ask(self, *words):
        return subprocess.run(self.words(*words), capture_output=True, text=True, check=False)

    def wait_until_idle(self):
        wait_until(lambda: self.ask("sinfo", "-h", "-t", "idle", "-o", "%D").stdout.strip() == "2")

    def processes(self, *words):
        return named(descendants(self.process.pid), *words)

    def stop(self):
        self.process.kill()
        self.process.wait()


class Dask:
    """A scheduler and two workers, which are processes of their own as on a cluster."""

    def __init__(self, folder, hidden):
        packages = ROOT / ".deps/dask"
        if not packages.exists():
            pytest.skip("Dask is not installed; scripts/setup --all does that")
        folder.mkdir(parents=True)
        self.address = f"tcp://127.0.0.1:{free_port()}"
        self.variables = {"PYTHONPATH": f"{os.environ['PYTHONPATH']}:{packages}"}
        local = "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0"
        commands = [f"dask_scheduler {local} --port {self.address.rpartition(':')[2]}"]
        commands += [f"dask_worker {local} --nthreads 1 --no-nanny {self.address}"] * 2
        self.processes = []
        for number, command in enumerate(commands):
            env = {**os.environ, **self.variables, "HAWK_CACHE_DIR": str(folder / str(number))}
            words = [*hiding(hidden), sys.executable, "-m", *f"distributed.cli.{command}".split()]
            self.processes.append(subprocess.Popen(words, env=env, stderr=subprocess.DEVNULL))

    def processes_named(self, *words):
        return named([each for one in self.processes for each in descendants(one.pid)], *words)

    def stop(self):
        for process in self.processes:
            process.kill()
            process.wait()
