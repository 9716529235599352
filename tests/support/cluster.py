"""A real Ray cluster of two one-core nodes on loopback, in a process of its own."""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from types import SimpleNamespace

import psutil

# The second keeps Ray from looking for this machine's address by a route to a public server.
ON_LOOPBACK = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_AUTH_MODE": "disabled"}


@contextmanager
def two_nodes():
    """The head's core is taken until `free_the_head()`. Left to itself, Ray may give the second node no work."""
    with tempfile.TemporaryDirectory(prefix="ray") as folder:  # a socket's path must be short
        env = {**ON_LOOPBACK, "RAY_TMPDIR": folder}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, "-P", __file__], env={**os.environ, **env}, **pipes) as keeper:
            address, second_node = keeper.stdout.readline().split()
            yield SimpleNamespace(
                address=address,
                env=env,
                second_node=psutil.Process(int(second_node)),
                free_the_head=lambda: print(file=keeper.stdin, flush=True),
            )


def kill(node):
    for process in (node, *node.children(recursive=True)):
        with suppress(psutil.Error):
            process.kill()


def _keep_running():
    import ray
    from ray._private.node import Node
    from ray.cluster_utils import Cluster

    # Even with usage reporting off, that server asks cloud metadata addresses, and reports that reporting is off.
    Node.start_api_server = lambda *_, **__: None
    node = {"num_cpus": 1, "node_ip_address": "127.0.0.1"}
    quick_to_notice = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 1000}
    head = {**node, "include_dashboard": False, "no_monitor": True, "_system_config": quick_to_notice}
    cluster = Cluster(initialize_head=True, head_node_args=head, enable_token_auth=False)
    ray.init(cluster.address, log_to_driver=False)
    taken = ray.util.placement_group([{"CPU": 1}])
    assert taken.wait(60)
    (raylet,) = cluster.add_node(**node).all_processes["raylet"]
    print(cluster.address, raylet.process.pid, flush=True)
    sys.stdin.readline()
    ray.util.remove_placement_group(taken)
    sys.stdin.read()
    ray.shutdown()
    cluster.shutdown()


if __name__ == "__main__":
    _keep_running()
