"""Scripts that give each check its own fresh PostgreSQL or Redis, from the installed programs."""

from collections.abc import Sequence
from pathlib import Path
from shlex import quote

from citriage.errors import CitriageError
from citriage.recipe.model import Service
from citriage.sandbox.programs import which

TEMPLATES = ".local/services"
POSTGRES_PLACES = ("usr/lib/postgresql/*/bin", "usr/pgsql-*/bin", "opt/homebrew/opt/postgresql*/bin")
DID_NOT_START = "citriage: a service did not start"


class ServiceUnavailable(CitriageError):
    """What this machine lacks is never the repository's failure."""


def program_folder(service: Service, path: Sequence[Path]) -> Path:
    if service.kind == "redis":
        found = which("redis-server", path)
    else:
        packaged = sorted(
            (folder for place in POSTGRES_PLACES for folder in Path("/").glob(place)), reverse=True
        )
        found = which("initdb", [*path, *packaged])
    if found is None:
        raise ServiceUnavailable(f"the job needs the service {service.kind}, which is not installed here")
    return found.parent if service.kind == "redis" else found.resolve().parent


def preparing(service: Service, programs: Path) -> str:
    """Run once, with set-up: an empty database for each check to copy."""
    if service.kind != "postgres":
        return ""
    user = service.env.get("POSTGRES_USER") or "postgres"
    password = service.env.get("POSTGRES_PASSWORD")
    database = service.env.get("POSTGRES_DB") or user
    # The password may come from CI's secrets, which we lack, so any is accepted.
    secret = f" --pwfile=<(echo {quote(password)})" if password else ""
    data, tools = f'"$HOME/{TEMPLATES}/{service.port}"', quote(str(programs))
    script = (
        f"{tools}/initdb -D {data} -U {quote(user)} -E UTF8 --no-sync --wal-segsize=1 --auth=trust{secret}"
    )
    if database != "postgres":
        name = database.replace('"', '""')
        statement = quote(f'CREATE DATABASE "{name}"')
        script += (
            f" && echo {statement} | {tools}/postgres --single -F -D {data} -c exit_on_error=on postgres"
        )
    return _quietly(script, service)


def starting(service: Service, programs: Path) -> str:
    """One line, so that the check's own lines keep their numbers in bash's messages."""
    data, tools = f'"$TMPDIR/.service-{service.port}"', quote(str(programs))
    if service.kind == "postgres":
        fill = f'cp -R "$HOME/{TEMPLATES}/{service.port}/." {data}'
        server = f"{tools}/postgres -D {data} -F -h 127.0.0.1 -p {service.port} -k '' -c full_page_writes=off"
        ready = "ready to accept connections"
    else:
        fill = ":"
        password = f" --requirepass {quote(secret)}" if (secret := service.env.get("REDIS_PASSWORD")) else ""
        server = (
            f"{tools}/redis-server --bind 127.0.0.1 --port {service.port} --dir {data} --save ''{password}"
        )
        ready = "Ready to accept connections"
    # Judged by its own log, never by the port: with no sandbox, the user's real server may answer there.
    log = f"{data}.log"
    waiting = (
        f"until grep -qs {quote(ready)} {log}; do kill -0 $! || {{ cat {log}; exit 1; }}; sleep 0.01; done"
    )
    fresh = f"rm -rf {data} {log} && mkdir -m 700 {data} && {fill}"
    return _quietly(f"{fresh} && {{ LC_ALL=C {server} >{log} 2>&1 & {waiting}; }}", service)


def _quietly(script: str, service: Service) -> str:
    complaint = f'echo "{DID_NOT_START}: {service.kind}: $(tail -n 3 "$TMPDIR/.service.log" | tr "\\n" " ")"'
    return f'({script}) >"$TMPDIR/.service.log" 2>&1 || {{ {complaint}; exit 1; }}; '
