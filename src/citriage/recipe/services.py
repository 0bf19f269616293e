"""Reads a job's `services:` and `container:`."""

import re
from collections.abc import Iterator
from typing import Any, Literal

from citriage.recipe.actions import SERVICE_ACTIONS
from citriage.recipe.expressions import UNKNOWN, Partial, as_table, as_text, resolve
from citriage.recipe.jobs import Job
from citriage.recipe.model import Service
from citriage.recipe.workflows import NotReproducible

KINDS: dict[Literal["postgres", "redis"], tuple[str, int]] = {
    "postgres": (r"postgres(?!t).*|postgis|pgvector", 5432),
    "redis": (r"redis.*|valkey", 6379),
}
POSTGRES_INPUTS = {"POSTGRES_USER": "username", "POSTGRES_PASSWORD": "password", "POSTGRES_DB": "database"}
TOOLCHAIN_IMAGE = re.compile(r"(?:.*/)?(python|node|go(?=lang)|rust)(?:lang)?:(\d[\d.]*).*")


def services_of(job: Job) -> dict[str, Service]:
    return dict([*each_service(job), *started_by_actions(job)])


def started_by_actions(job: Job) -> Iterator[tuple[str, Service]]:
    for step in job.spec.steps:
        if re.match(SERVICE_ACTIONS, step.uses):
            kind: Literal["postgres", "redis"] = "redis" if "redis" in step.uses else "postgres"
            given = {name: as_text(value) for name, value in resolve(step.with_, job.contexts).items()}
            port = given.get("port") or given.get("redis-port", "")
            env = {
                name: given.get(key, "postgres")
                for name, key in POSTGRES_INPUTS.items()
                if kind == "postgres"
            }
            yield (
                step.uses,
                Service(kind=kind, port=host_port([f"{port}:{KINDS[kind][1]}"], KINDS[kind][1]), env=env),
            )


def each_service(job: Job) -> Iterator[tuple[str, Service]]:
    variables = resolve(job.workflow.env | as_table(job.spec.env, job.contexts), job.contexts)
    for label, written in job.spec.services.items():
        spec = as_container(resolve(written, {**job.contexts, "env": variables}))
        if not (image := spec.get("image")):  # GitHub starts nothing for an empty image
            continue
        name = image_name(as_container(written).get("image") if image is UNKNOWN else image)
        kind = next((kind for kind, (pattern, _) in KINDS.items() if re.fullmatch(pattern, name)), None)
        if kind is None:
            raise NotReproducible(
                f"it needs the service {name}, and only PostgreSQL and Redis can be started here"
            )
        env = spec["env"] if isinstance(spec.get("env"), dict) else {}
        settings = {str(key): as_text(value) for key, value in env.items() if value is not UNKNOWN}
        # A job in a container reaches a service by its label, at the port that the service listens on.
        hostname, ports = (label, None) if job.spec.container else ("localhost", spec.get("ports"))
        yield (
            label,
            Service(kind=kind, port=host_port(ports, KINDS[kind][1]), hostname=hostname, env=settings),
        )


def as_container(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {"image": value}


def image_name(image: Any) -> str:
    return re.split(r"[:@]", as_text(image).rpartition("/")[2])[0]


def host_port(ports: Any, usual: int) -> int:
    mapped = (
        re.search(rf"(\d{{1,5}}):{usual}\b", as_text(port))
        for port in (ports if isinstance(ports, list) else ())
    )
    return next((int(found[1]) for found in mapped if found), usual)


def job_context(services: dict[str, Service]) -> Partial:
    """For `${{ job.services.postgres.ports[5432] }}`."""
    ports = {label: {"ports": {KINDS[service.kind][1]: service.port}} for label, service in services.items()}
    return Partial({"services": ports, "status": "success"})


def container_toolchain(job: Job) -> dict[str, str]:
    found = TOOLCHAIN_IMAGE.fullmatch(
        as_text(as_container(resolve(job.spec.container, job.contexts)).get("image"))
    )
    return {found[1]: found[2]} if found else {}
