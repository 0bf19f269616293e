"""A project whose tests need a database."""

import socket

from bench.repair.project import Project
from bench.repair.python_projects import SETUP_UV
from bench.repair.scenario import Expect, scenario

LEDGER = {
    "pyproject.toml": """
        [project]
        name = "ledger"
        version = "1.0"
        requires-python = ">=3.11"
        dependencies = ["pg8000"]

        [dependency-groups]
        dev = ["pytest"]

        [build-system]
        requires = ["hatchling"]
        build-backend = "hatchling.build"
    """,
    ".python-version": "3.11\n",
    "src/ledger/__init__.py": """
        def create(database):
            database.run("CREATE TEMPORARY TABLE entries (account text, cents int)")


        def post(database, account, cents):
            database.run("INSERT INTO entries VALUES (:account, :cents)", account=account, cents=cents)


        def balance(database, account):
            query = "SELECT COALESCE(SUM(cents), 0) FROM entries WHERE account = :account"
            return database.run(query, account=account)[0][0]
    """,
    "tests/test_ledger.py": """
        import os

        import pytest
        from pg8000.native import Connection

        import ledger


        @pytest.fixture
        def database():
            with Connection("postgres", password="postgres", port=int(os.environ["PGPORT"])) as connection:
                ledger.create(connection)
                yield connection


        def test_entries_add_up(database):
            ledger.post(database, "cash", 5)
            ledger.post(database, "cash", 7)
            assert ledger.balance(database, "cash") == 12


        def test_a_new_account_is_empty(database):
            assert ledger.balance(database, "cash") == 0
    """,
}
POSTGRES = {"image": "postgres:15", "env": {"POSTGRES_PASSWORD": "postgres"}, "ports": ["5432:5432"]}
JUDGES_OWN_POSTGRES = """
programs=$(dirname "$(command -v initdb || ls /usr/lib/postgresql/*/bin/initdb | tail -1)")
data=$(mktemp -d) && owner=()
if [ "$(id -u)" = 0 ]; then chown nobody "$data" && owner=(runuser -u nobody --); fi
"${owner[@]}" "$programs/initdb" --no-sync --username postgres --auth trust "$data"
trap '"${owner[@]}" "$programs/pg_ctl" -D "$data" -m immediate stop; rm -rf "$data"' EXIT
"${owner[@]}" "$programs/pg_ctl" -D "$data" -l "$data/log" -o "-k $data -h 127.0.0.1 -p $PGPORT" start
"""


@scenario("python", "uv")
def uv_project_with_postgres(shop):
    steps = [SETUP_UV, "uv sync --locked", "uv run pytest"]
    job = {"services": {"postgres": POSTGRES}, "env": {"PGPORT": "5432"}}
    project = Project(shop.folder / "ledger", steps, LEDGER, busy=["src/ledger/*.py"], **job).lock("uv lock")
    with socket.create_server(("127.0.0.1", 0)) as free:
        project.prelude = [f"export PGPORT={free.getsockname()[1]}", JUDGES_OWN_POSTGRES]
    culprit = project.bug("src/ledger/__init__.py", "COALESCE(SUM(cents), 0)", "SUM(cents)")
    return project.case(Expect("bug", culprit=culprit))
