import os
import sys
import venv
from dataclasses import replace
from pathlib import Path
from subprocess import check_output
from textwrap import dedent

import pytest

from citriage.recipe.model import Service
from citriage.sandbox import python, services, versions
from citriage.sandbox.services import ServiceUnavailable
from support.labs import open_tree, recipe_of, said, sandbox_of
from support.pages import Pages
from support.repos import Repo

pytestmark = pytest.mark.needs("bwrap")


@pytest.fixture
def repo(tmp_path):
    return Repo(
        tmp_path / "shop",
        {
            "package.json": '{"name": "shop", "version": "1.0.0", "bin": "cli.js"}',
            "cli.js": "#!/usr/bin/env node\nconsole.log('shop')",
        },
    )


def job(**fields):
    return recipe_of(test="true").model_copy(update=fields)


def program(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{dedent(script)}\n")
    path.chmod(0o755)
    return path


def test_a_linked_program_in_an_odd_place_finds_its_own_files(repo, tmp_path, monkeypatch):
    tool = program(
        tmp_path / "odd place/lib/node_modules/tool/cli", 'cat "$(dirname "$(readlink -f "$0")")/../word"'
    )
    (tool.parent.parent / "word").write_text("found")
    (tmp_path / "links").mkdir()
    (tmp_path / "links/tool").symlink_to(tool)
    monkeypatch.setenv("PATH", f"{tmp_path}/links:relative::/absent:{os.environ['PATH']}")
    with open_tree(repo) as tree:
        assert said(tree, "tool") == "found"


def test_a_shim_gives_way_to_the_program_behind_it(repo, tmp_path, monkeypatch):
    real = program(tmp_path / "manager/installs/1/bin/node", "echo real")
    program(tmp_path / "manager/shims/node", f"echo {real}")
    monkeypatch.setenv("PATH", f"{tmp_path}/manager/shims:{os.environ['PATH']}")
    with open_tree(repo) as tree:
        assert said(tree, "node") == "real"


@pytest.mark.parametrize(("setup", "exit_code"), [([], 0), (["echo pip install"], 1)])
def test_the_machines_packages_serve_only_where_set_up_installs_none(repo, monkeypatch, setup, exit_code):
    monkeypatch.setenv("PATH", f"{sys.prefix}/bin:{os.environ['PATH']}")
    with open_tree(repo, recipe_of(setup=setup, test="true"), lend=False) as tree:
        assert tree.run("python -c 'import pluggy'").exit_code == exit_code


@pytest.mark.parametrize("kind", ["overlay", "host"])
def test_an_editable_install_of_the_checkout_imports_the_work_tree(tmp_path, monkeypatch, kind):
    repo = Repo(tmp_path / "shop", {"src/shop.py": "print('committed')"})
    repo.write({"src/shop.py": "print('not committed')"})
    venv.create(tmp_path / "venv", symlinks=True)
    (next(tmp_path.glob("venv/lib/*/site-packages")) / "shop.pth").write_text(f"{repo.path}/src\n")
    (tmp_path / "venv/bin/shop").write_text(f"#!{tmp_path}/venv/bin/python\nimport shop")
    monkeypatch.setenv("PATH", f"{tmp_path}/venv/bin:{os.environ['PATH']}")
    with open_tree(repo, sandbox=sandbox_of(kind), lend=False) as tree:
        assert said(tree, "shop") == "committed"


@pytest.mark.parametrize("is_movable", [True, False])
def test_the_private_python_installs_under_its_own_prefix(tmp_path, is_movable):
    base = python.interpreter(python.interpreter(Path(sys.executable)).base)
    home = tmp_path / "Application Support"
    python.install(replace(base, is_movable=is_movable), home, str(home), [])
    prefix = home / python.PREFIX
    asking = "import ssl, sysconfig; print(sysconfig.get_path('purelib'))"
    assert check_output([prefix / "bin/python", "-c", asking], text=True).startswith(str(prefix))
    assert check_output([prefix / "bin/pip", "--version"], text=True).startswith("pip ")


@pytest.mark.needs("npm")
@pytest.mark.parametrize("kind", ["overlay", "host"])
def test_a_global_install_goes_to_the_private_home(repo, kind):
    with open_tree(
        repo, recipe_of(setup=["npm install --global --offline ."], test="true"), sandbox=sandbox_of(kind)
    ) as tree:
        assert said(tree, "shop; [ $(command -v shop) = ~/.local/bin/shop ]") == "shop"


def test_mavens_artifacts_are_lent_read_only(repo, tmp_path, monkeypatch):
    Repo(
        tmp_path / "operator", {".m2/repository/a/1/a-1.jar": "jar", ".m2/repository/a/2-SNAPSHOT/a.jar": ""}
    )
    monkeypatch.setenv("HOME", str(tmp_path / "operator"))
    with open_tree(repo, recipe_of(test="mvn test")) as tree:
        assert said(tree, "cd ~/.m2/repository/a; ls; cat 1/a-1.jar; touch 1/new") == "1\njar"
        assert "Read-only" in tree.run("echo x >~/.m2/repository/a/1/a-1.jar").output


def test_no_job_turns_a_result_cache_on(repo):
    with open_tree(repo) as tree:
        assert (
            said(tree, "echo $GOFLAGS $TURBO_FORCE", env={"GOFLAGS": "-v", "TURBO_FORCE": "false"})
            == "-count=1 -v true"
        )


def test_the_job_gets_the_newest_installation_that_fits(repo, tmp_path, monkeypatch):
    for version in ("v6.9.0", "v6.17.1", "v7.0.0"):
        program(tmp_path / f"nvm/versions/node/{version}/bin/node", f"echo {version}")
    monkeypatch.setenv("NVM_DIR", str(tmp_path / "nvm"))
    assert (versions.can_serve("node", "6.x"), versions.can_serve("node", "5")) == (True, False)
    with open_tree(repo, job(toolchains={"node": "6.x"})) as tree:
        assert (said(tree, "node --version"), tree.notes) == ("v6.17.1", [])


def test_a_version_that_is_missing_is_installed_or_noted(repo, tmp_path, monkeypatch):
    program(tmp_path / "tools/go", "echo go version ${GOTOOLCHAIN:-go1.99.0}")
    monkeypatch.setenv("PATH", f"{tmp_path}/tools:{os.environ['PATH']}")
    with open_tree(repo, job(toolchains={"go": "1.98.x", "java": "99"})) as tree:
        assert said(tree, "go version") == "go version go1.98.0+auto"
        assert [note.partition(";")[0] for note in tree.notes] == [
            "the job asks for java 99, which could not be installed"
        ]


@pytest.mark.parametrize(
    ("wanted", "fits", "does_not_fit"),
    [
        ("3.1", "3.1.5", "3.12.0"),
        ("3.12.4", "3.12.1", "3.13.0"),
        ("3.x", "3.9.0", "2.7.18"),
        ("v20", "20.1.0", "22.0.0"),
        ("^1.21", "1.26.3", "1.20.0"),
        (">=3.9 <3.12", "3.11.7", "3.12.1"),
    ],
)
def test_versions_as_workflows_write_them(wanted, fits, does_not_fit):
    assert list(versions.accepted(wanted).filter([fits, does_not_fit])) == [fits]


@pytest.mark.needs("psql", "redis-server", "redis-cli")
def test_each_check_gets_empty_services(repo):
    settings = {"POSTGRES_USER": "shop", "POSTGRES_PASSWORD": "it's $x", "POSTGRES_DB": 'odd "name'}
    postgres = Service(kind="postgres", port=5544, hostname="db", env=settings)
    psql = """psql -qAt -h db -p 5544 -U shop -d 'odd "name' -c 'create table t ()' -c 'select user'"""
    using = f"{psql}; redis-cli -h cache incr n"
    with open_tree(
        repo, job(services=(postgres, Service(kind="redis", port=6379, hostname="cache")))
    ) as tree:
        assert [said(tree, using), said(tree, using)] == ["shop\n1"] * 2


@pytest.mark.needs("redis-server")
def test_with_no_sandbox_a_taken_port_stops_the_check(repo):
    with Pages({}) as taken:
        recipe = job(services=(Service(kind="redis", port=taken.port),))
        with (
            open_tree(repo, recipe, sandbox=sandbox_of("host")) as tree,
            pytest.raises(ServiceUnavailable, match="did not start: redis"),
        ):
            tree.run("true")


def test_a_service_that_is_not_installed_is_named():
    with pytest.raises(ServiceUnavailable, match="needs the service redis"):
        services.program_folder(Service(kind="redis", port=6379), [])
