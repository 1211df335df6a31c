"""Starts a job's fork servers, on this host or on a cluster, and tells the user about its workers."""

from ...runtime.progress import Notice
from ..records import Environment, Settings
from .client import ServerInfo
from .isolation import describe
from .machine import Machine
from .ray_pool import Cluster


def start(settings: Settings, ray: str | None, notice: Notice, command: str = "validate") -> Machine | Cluster:
    """Return what runs the workers of `command`: the Ray cluster at the address `ray`, or else this host."""
    return Machine(settings, command) if ray is None else Cluster(ray, settings, notice, command)


def describe_workers(host: ServerInfo, environment: Environment, workers: int, command: str = "validate") -> str:
    """Say where the `workers` of `command` run, and what they can reach."""
    place = f"{len(host.devices)} x {environment.gpu}" if host.devices else "the CPU"
    network = "have no network" if host.offline else "CAN reach the network, as this system gives them no namespace"
    opening = f"Back end: {host.backend}," if command == "validate" else "Running"
    return (
        f"{opening} on {place}, with torch {environment.torch} and Triton {environment.triton}. "
        f"Workers: {workers}. They {network}. {describe(host.protections)}"
    )
