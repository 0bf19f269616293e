"""Releases of real Python packages that broke their users."""

from bench.repair.project import Project
from bench.repair.scenario import Expect, scenario

PIP = ["python -m venv .venv", ".venv/bin/pip install -r requirements.txt", ".venv/bin/python -m pytest"]
UV_PIP = ["uv venv", "uv pip install -r requirements.txt", ".venv/bin/python -m pytest"]
UV = ["uv sync --locked", "uv run python -m pytest"]
POETRY = ["uv venv .tools", "uv pip install --python .tools poetry", ".tools/bin/poetry install"]
POETRY_LOCK = f"{POETRY[0]} && {POETRY[1]} && POETRY_VIRTUALENVS_IN_PROJECT=true .tools/bin/poetry lock"


def app(source, assertion):
    test = f"import app\n\n\ndef test_app():\n    assert {assertion}\n"
    return {"app/__init__.py": source, "tests/test_app.py": test}


TEMPLATE = app(
    'from jinja2 import Template\n\n\ndef greet(name):\n    return Template("Hi {{ n }}").render(n=name)\n',
    'app.greet("you") == "Hi you"',
)
WEB = app(
    'from flask import Flask\n\nweb = Flask(__name__)\nweb.add_url_rule("/", "home", lambda: "hi")\n',
    'app.web.test_client().get("/").data == b"hi"',
)
SCHEMA = app(
    "from marshmallow import Schema, fields\n\n\nclass Order(Schema):\n    count = fields.Int(missing=1)\n",
    'app.Order().load({}) == {"count": 1}',
)
SETTINGS = app(
    "import yaml\n\n\ndef load(text):\n    return yaml.safe_load(text)\n", 'app.load("a: 1") == {"a": 1}'
)
VERSIONS = app(
    "from packaging.version import parse\n\n\ndef newest(tags):\n    return max(tags, key=parse)\n",
    'app.newest(["1.0", "nightly"]) == "1.0"',
)


def python(shop, steps, files):
    ignored = {".gitignore": ".venv/\n.tools/\n__pycache__/\n*.egg-info/\nbuild/\n"}
    return Project(shop.folder / "app", steps, files | ignored, busy=["app/*.py"])


def pyproject(*needs):
    listed = "".join(f'    "{each}",\n' for each in needs)
    head = '[project]\nname = "app"\nversion = "1.0"\nrequires-python = ">=3.11"\n'
    return {"pyproject.toml": f"{head}dependencies = [\n{listed}]\n"}


def fixed(project, culprit=None, **details):
    project.work(2)
    return project.case(Expect("dependency", culprit=culprit), **details)


@scenario("python", "uv")
def a_bug_hides_the_cure_of_a_dependency(shop):
    files = {
        "app/__init__.py": "from marshmallow.fields import Int\n\nCOUNT = lambda: Int(missing=1).load_default\n",
        "prices.py": "def total(count):\n    return count * 2\n",
        "tests/test_app.py": "import app, prices\n\n\ndef test_app():\n    assert prices.total(app.COUNT()) == 2\n",
        "tests/test_prices.py": "import prices\n\n\ndef test_total():\n    assert prices.total(3) == 6\n",
        "requirements.txt": "marshmallow\npytest\n",
    }
    project = python(shop, UV_PIP, files)
    culprit = project.bug("prices.py", "* 2", "* 3")
    return project.case(Expect("bug", culprit=culprit), Expect("dependency", culprit="marshmallow==4.0.0"))


@scenario("python")
def pip_markupsafe_under_jinja(shop):
    project = python(shop, PIP, TEMPLATE | {"requirements.txt": "Jinja2==2.11.3\npytest\n"})
    return fixed(project, "markupsafe==2.1.0", keeps={"requirements.txt": "Jinja2==2.11.3"})


@scenario("python", "uv")
def werkzeug_with_a_passing_log(shop):
    files = {"requirements.txt": "-c constraints.txt\nflask==2.2.2\npytest\n", "constraints.txt": "click<9\n"}
    project, log = python(shop, UV_PIP, WEB | files), shop.folder / "green.log"
    log.write_text(
        "Successfully installed Flask-2.2.2 Jinja2-3.1.2 Werkzeug-2.2.2 itsdangerous-2.1.2\n1 passed\n"
    )
    arguments = ["--passing", str(log), "--last-green", project.head]
    return fixed(project, "werkzeug==3.0.0", arguments=arguments, keeps={"constraints.txt": "werkzeug<3"})


@scenario("python", "uv")
def numpy_two(shop):
    source = (
        "import numpy as np\n\n\ndef mean(values):\n    return np.array(values, dtype=np.float_).mean()\n"
    )
    files = app(source, "app.mean([1, 2]) == 1.5") | pyproject("numpy>=1.24", "pytest")
    project = python(shop, [UV_PIP[0], "uv pip install -r pyproject.toml", UV_PIP[2]], files)
    return fixed(project, "numpy==2.0.0", keeps={"pyproject.toml": "numpy>=1.24,<2"})


@scenario("python", "uv")
def setup_cfg_and_a_stricter_parser(shop):
    """The test runner needs the same package, so the resolver must step that back too."""
    files = {
        "setup.cfg": "[metadata]\nname = app\nversion = 1.0\n\n[options]\npackages = app\n"
        "install_requires =\n    packaging\n",
        "setup.py": "from setuptools import setup\n\nsetup()\n",
    }
    project = python(shop, [UV_PIP[0], "uv pip install -e . pytest", UV_PIP[2]], VERSIONS | files)
    return fixed(project, "packaging==22.0", arguments=["--last-green", project.head])


@scenario("python", "uv")
def pkg_resources_leaves_setuptools(shop):
    source = (
        "import pkg_resources\n\n\ndef name(line):\n    return pkg_resources.Requirement.parse(line).key\n"
    )
    files = app(source, 'app.name("Six>1") == "six"') | {"requirements.txt": "setuptools\npytest\n"}
    return fixed(python(shop, UV_PIP, files), "setuptools==82.0.0")


@scenario("python", "uv")
def uv_lock_upgrade(shop):
    project = python(shop, UV, SCHEMA | pyproject("marshmallow>=3.20", "pytest"))
    project.lock("uv lock -P marshmallow==3.20.1 -P pytest==8.3.5").work(2)
    project.commit("Upgrade the lock")
    project.lock("uv lock --upgrade")
    return fixed(project, "marshmallow==4.0.0")


@scenario("python", "uv")
def uv_transitive_upgrade(shop):
    project = python(shop, UV, WEB | pyproject("flask==2.2.2", "pytest"))
    project.lock("uv lock -P werkzeug==2.2.2").work(2)
    project.commit("Upgrade the lock")
    project.lock("uv lock --upgrade")
    return fixed(project, "werkzeug==3.0.0", keeps={"pyproject.toml": "flask==2.2.2"})


@scenario("python", "uv")
def uv_stale_lock(shop):
    project = python(shop, UV, app("", "app") | pyproject("pytest")).lock("uv lock")
    project.commit("Read settings", SETTINGS | pyproject("pytest", "pyyaml>=6"))
    return fixed(project, keeps={"uv.lock": "pyyaml"})


def with_poetry(shop, source, needs):
    return python(shop, [*POETRY, ".tools/bin/poetry run python -m pytest"], source | poetry_manifest(needs))


def poetry_manifest(needs):
    table = f'[tool.poetry.dependencies]\npython = "^3.11"\npytest = "*"\n{needs}\n'
    return {"pyproject.toml": f"[tool.poetry]\npackage-mode = false\n\n{table}"}


POETRY_ENV = {"POETRY_VIRTUALENVS_IN_PROJECT": "true"}


@scenario("python", "uv")
def poetry_bump(shop):
    project = with_poetry(shop, SCHEMA, 'marshmallow = "^3.20"').lock(POETRY_LOCK)
    project.commit("Bump marshmallow", poetry_manifest('marshmallow = "^4.0"'))
    project.lock(".tools/bin/poetry lock")
    return fixed(
        project, "marshmallow==4.0.0", env=POETRY_ENV, keeps={"pyproject.toml": 'marshmallow = "^3.'}
    )


@scenario("python", "uv")
def poetry_stale_lock(shop):
    project = with_poetry(shop, app("", "app"), "").lock(POETRY_LOCK)
    project.commit("Read settings", SETTINGS | poetry_manifest('pyyaml = "^6.0"'))
    return fixed(project, env=POETRY_ENV, keeps={"poetry.lock": "pyyaml"})


@scenario("python")
def pip_version_that_does_not_exist(shop):
    project = python(shop, PIP, SETTINGS | {"requirements.txt": "PyYAML==6.0.2\npytest\n"})
    project.commit("Bump PyYAML", {"requirements.txt": "PyYAML==6.0.99\npytest\n"})
    return fixed(project, "pyyaml==6.0.99")


@scenario("python", "uv")
def resolver_conflict(shop):
    needs = "flask==2.1.3\nwerkzeug==2.1.2\nrequests==2.28.1\ncharset-normalizer=={}\npytest\n"
    project = python(shop, UV_PIP, WEB | {"requirements.txt": needs.format("2.0.12")})
    project.commit("Bump charset-normalizer", {"requirements.txt": needs.format("3.3.2")})
    return fixed(
        project, "charset-normalizer==3.0.0", keeps={"requirements.txt": "charset-normalizer==2.1.1"}
    )


@scenario("python", "uv")
def dropped_dependency(shop):
    project = python(shop, UV_PIP, SETTINGS | {"requirements.txt": "PyYAML>=6\nsix\npytest\n"})
    project.commit("Drop what is unused", {"requirements.txt": "pytest\n"})
    return fixed(project, keeps={"requirements.txt": "PyYAML>=6"})


@scenario("python", "uv")
def bug_that_a_downgrade_would_hide(shop):
    files = SCHEMA | {"requirements.txt": "marshmallow\npytest\n"}
    files["app/__init__.py"] = files["app/__init__.py"].replace("missing", "load_default")
    project = python(shop, UV_PIP, files)
    culprit = project.bug("app/__init__.py", "load_default", "missing")
    return project.case(Expect("bug", culprit=culprit), keeps={"requirements.txt": "marshmallow\n"})


@scenario("python", "uv")
def drift_hiding_a_bug(shop):
    files = TEMPLATE | {"requirements.txt": "Jinja2==2.11.3\npytest\n"}
    files["app/sums.py"] = "def total(prices):\n    return sum(prices)\n"
    files["tests/test_sums.py"] = (
        "from app.sums import total\n\n\ndef test_total():\n    assert total([1, 2]) == 3\n"
    )
    project = python(shop, UV_PIP, files)
    green = project.work(2)
    culprit = project.bug("app/sums.py", "sum(prices)", "max(prices)")
    failures = Expect("dependency", culprit="markupsafe==2.1.0"), Expect("bug", culprit=culprit)
    return project.case(*failures, arguments=["--last-green", green])
