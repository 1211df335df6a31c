"""Spreads rows over the nodes of a Ray cluster. The rows of a node that is lost go to the others."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from itertools import cycle, islice
from typing import Any, NamedTuple

from ...runtime.cluster import RETRIES, connected, release, result
from ...runtime.errors import KernelIndexError
from ...runtime.processes import worker_count
from ..records import Environment, Settings, Task
from .client import ServerInfo
from .dispatch import Dispatcher
from .machine import ResourceRequest, WorkerGroup, capacity
from .node import Node
from .pool import Judged, problem_of

_EXIT_TIMEOUT = 10.0  # seconds for the nodes to clean up
# The fork server ends by itself when its actor does. Killed by Ray, it could not remove its scratch folder.
_KEEP_CHILDREN = {"RAY_kill_child_processes_on_worker_exit": "false"}


class NodeResources(NamedTuple):
    """The CPUs and GPUs of one Ray node."""

    node_id: str
    cpus: int
    gpus: int


def allocate_workers(candidates: list[NodeResources], workers: int | None, rows: int) -> Counter[NodeResources]:
    """Return the number of workers for each node, assigned round-robin and first up to each node's capacity.

    Args:
        candidates: The nodes to use.
        workers: The total, or None for the sum of the capacities.
        rows: The number of rows to judge, which limits the total.
    """
    limits = {node: capacity(node.cpus, node.gpus) for node in candidates}
    turns = [node for turn in range(max(limits.values())) for node in candidates if turn < limits[node]]
    return Counter(islice(cycle(turns), min(worker_count(workers, len(turns)), rows)))


def usable_nodes(candidates: list[NodeResources], backend: str) -> tuple[str, list[NodeResources]]:
    """Resolve `backend` for the whole cluster, and return it with those of `candidates` that can run it."""
    candidates = [node for node in candidates if node.cpus]
    if backend == "auto":
        backend = "gpu" if any(node.gpus for node in candidates) else "interpreter"
    if backend == "gpu":
        candidates = [node for node in candidates if node.gpus]
    else:
        candidates = [node._replace(gpus=0) for node in candidates]
    if not candidates:
        raise KernelIndexError(f"no node of the Ray cluster offers {'a GPU and ' if backend == 'gpu' else ''}a CPU")
    return backend, candidates


class Cluster:
    """Runs the workers of `command` on the Ray cluster at `address`. `notice` receives messages for the user."""

    def __init__(
        self, address: str, settings: Settings, notice: Callable[[str], None], command: str = "validate"
    ) -> None:
        self._settings, self._notice, self._command, self._stack = settings, notice, command, ExitStack()
        self._ray = self._stack.enter_context(connected(address))

    def close(self) -> None:
        """Disconnect from the cluster."""
        self._stack.close()

    @contextmanager
    def worker_group(self, request: ResourceRequest) -> Iterator[WorkerGroup]:
        """Start an actor on each node that `request` needs, for the length of a `with` block."""
        nodes = {node["NodeID"]: node["Resources"] for node in self._ray.nodes() if node["Alive"]}
        candidates = [
            NodeResources(name, int(has.get("CPU", 0)), int(has.get("GPU", 0))) for name, has in nodes.items()
        ]
        backend, candidates = usable_nodes(candidates, self._settings.backend)
        slots = allocate_workers(candidates, request.workers, request.rows)
        actors = {self._actor(node, size, backend, request.memory_limit): size for node, size in slots.items()}
        self._notice(f"Starting on {len(actors)} of the Ray cluster's {len(nodes)} nodes.")
        with closing(_RayPool(self._ray, actors, self._notice)) as pool:
            yield WorkerGroup(pool, pool.open(), slots.total())

    def _actor(self, node: NodeResources, size: int, backend: str, memory_limit: float | None) -> Any:
        actor = self._ray.remote(
            num_cpus=min(size, node.cpus),
            num_gpus=min(size, node.gpus),
            max_concurrency=size + 1,  # one for `close`
            max_restarts=RETRIES,
            max_task_retries=-1,  # for as long as it restarts
            runtime_env={"env_vars": _KEEP_CHILDREN},
            scheduling_strategy=self._ray.util.scheduling_strategies.NodeAffinitySchedulingStrategy(
                node.node_id, False
            ),
        )(Node)
        return actor.remote(replace(self._settings, backend=backend), size, memory_limit, release(), self._command)


class _RayPool:
    """The pool of a cluster: `actors` has each node's actor, and its number of workers."""

    def __init__(self, ray: Any, actors: dict[Any, int], notice: Callable[[str], None]) -> None:
        self._ray, self._actors, self._notice = ray, list(actors), notice
        self._dispatcher = Dispatcher(actors)
        self._environments: list[Environment] = []

    def open(self) -> ServerInfo:
        found = self._results([actor.open.remote() for actor in self._actors])
        self._environments = [environment for _, environment in found]
        hosts: list[ServerInfo] = [host for host, _ in found]
        devices = [device for host in hosts for device in host.devices]
        everywhere = tuple(name for name in hosts[0].protections if all(name in host.protections for host in hosts))
        return ServerInfo(hosts[0].backend, devices, all(host.offline for host in hosts), everywhere)

    def environment(self) -> Environment:
        """A run records one set of versions, so the nodes must agree on them."""
        for name in Environment._fields:
            values = sorted({str(getattr(each, name)) for each in self._environments})
            if name != "gpu" and len(values) > 1:
                raise KernelIndexError(f"the Ray cluster's nodes differ in {name}: {', '.join(values)}")
        gpus = {gpu for each in self._environments if each.gpu for gpu in each.gpu.split(", ")}
        return self._environments[0]._replace(gpu=", ".join(sorted(gpus)) or None)

    def warm(self) -> None:
        self._results([actor.warm.remote() for actor in self._actors])

    def _results(self, calls: list[Any]) -> list[Any]:
        return [result(self._ray, call) for call in calls]

    def judge(self, task: Task) -> Judged:
        while True:
            with self._dispatcher.worker(problem_of(task) or task.code_hash) as actor:
                if not self._ray.is_initialized():  # a call would start a cluster on this machine
                    raise KernelIndexError("this program has disconnected from the Ray cluster")
                try:
                    judged: Judged = result(self._ray, actor.judge.remote(task))
                except KernelIndexError as error:
                    if self._dispatcher.drop(actor, f"no worker is left, and the same command resumes; {error}"):
                        self._notice(f"A worker is lost, and its row goes to another; {error}")
                else:
                    return judged

    def close(self) -> None:
        """End the actors, which frees their CPUs and GPUs even if the program stays connected."""
        for actor in self._actors:
            self._dispatcher.drop(actor, "the workers have been closed")
        if not self._ray.is_initialized():
            return
        closings = [actor.close.remote() for actor in self._actors]
        self._ray.wait(closings, num_returns=len(closings), timeout=_EXIT_TIMEOUT)
        self._dispatcher.wait_until_idle(_EXIT_TIMEOUT)  # Ray prints a warning for each call that a kill cuts off
        for actor in self._actors:
            self._ray.kill(actor)
        self._dispatcher.wait_until_idle(_EXIT_TIMEOUT)  # Ray must not shut down under a thread that waits for it
