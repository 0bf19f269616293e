"""What a dependency fix may change in each manifest and lock."""

import pytest

from citriage.gate.dependencies import beyond_dependencies, declarations
from citriage.gate.edits import Edit
from citriage.workspace.repository import Repository
from support.repos import Repo

FILES = {
    "requirements.txt": "# pins\n-e .\nsix==1.0 \\\n    --hash=sha256:aa\n",
    "pyproject.toml": '[project]\ndependencies = ["six==1.0"]\n'
    '[tool.poetry.group.dev.dependencies]\nruff = "^2.0"\n[tool.ruff]\nfix = false\n',
    "setup.cfg": "[options]\ninstall_requires =\n    six==1.0\n"
    "[options.extras_require]\ndev = ruff==2.0\n[flake8]\nignore = E1\n",
    "setup.py": 'DEV = ["ruff==2.0"]\nsetup(name="a", install_requires=["six==1.0"], extras_require={"dev": DEV})\n',
    "Pipfile": '[packages]\nsix = "==1.0"\n',
    "package.json": '{"scripts": {"test": "jest"}, "devDependencies": {"ms": "1.0"}}',
    "pnpm-workspace.yaml": "packages: [a]\ncatalog:\n  ms: ^1.0\n",
    "Cargo.toml": '[dependencies]\nlog = "1.0"\nown = { path = "own" }\n[lib]\ntest = true\n',
    "go.mod": "module a\n\ngo 1.21\n\nrequire (\n\tlib.example/a v1.0.0 // indirect\n)\n",
    "pom.xml": "<project><properties><a.version>1.0</a.version><skipTests>false</skipTests></properties><dependencies>"
    "<dependency><version>${a.version}</version></dependency></dependencies></project>",
    "build.gradle": "dependencies {\n  implementation 'a:b:1.0'\n}\ntest { enabled = true }\n",
    "uv.lock": 'version = "1.0"\nsource = { registry = "https://index.example/simple" }\n'
    'wheels = [{ url = "https://files.example/packages/ab/cd/six-1.0.whl" }]\n',
    "package-lock.json": '{"node_modules/ms": {\n"version": "1.0",\n"resolved": "https://registry.example/ms/-/ms-1.0.tgz"}}',
    "yarn.lock": 'ms@^1:\n  resolved "https://registry.example/ms/-/ms-1.0.tgz#aa"\n',
    "pnpm-lock.yaml": "packages:\n  ms@1.0:\n    resolution: {integrity: sha512-aa}\n",
    "Cargo.lock": 'version = "1.0"\nsource = "registry+https://index.example/crates"\n',
}


def refusal(path, old, new):
    assert old in FILES[path]
    edit = Edit(path, FILES[path].encode(), FILES[path].replace(old, new).encode())
    return " ".join(each.description for each in beyond_dependencies(edit))


@pytest.mark.parametrize("path", FILES)
def test_a_version_may_change_however_the_file_is_saved(path):
    saved = b"\xef\xbb\xbf" + FILES[path].replace("1.0", "1.5").replace("\n", "\r\n").encode()
    assert [*beyond_dependencies(Edit(path, FILES[path].encode(), saved))] == []


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("requirements.txt", "# pins", 'idna<4; python_version < "3.12"  # see https://bugs.example/1'),
        ("requirements.txt", "# pins", "-c constraints.txt"),
        ("pyproject.toml", "[tool.ruff]", '[tool.uv]\nconstraint-dependencies = ["idna<4"]\n[tool.ruff]'),
        ("pyproject.toml", "^2.0", "2.1"),
        ("setup.cfg", "2.0", "2.1"),
        ("setup.py", "2.0", "2.1"),
        (
            "package.json",
            '"dev',
            '"overrides": {"a": {"ms": ">=1 <2"}}, "pnpm": {"overrides": {"b": "$ms"}}, "dev',
        ),
        ("Cargo.toml", '"1.0"', '{ version = "=1.1", features = ["std"] }'),
        ("package-lock.json", "}}", ', "funding": {"url": "https://sponsors.example/ms"}}}'),
    ],
)
def test_entries_may_be_added_and_changed(path, old, new):
    assert refusal(path, old, new) == ""


@pytest.mark.parametrize(
    ("path", "old", "new", "words"),
    [
        ("requirements.txt", "# pins", "--find-links wheels", "new source"),
        ("requirements.txt", "# pins", "./vendor/six", "new source"),
        ("requirements.txt", "# pins", "six-2.0-py3-none-any.whl", "new source"),
        ("requirements.txt", "# pins", "git+https://git.example/six", "new source"),
        ("requirements.txt", "# pins", "-r https://files.example/requirements.txt", "new source"),
        ("pyproject.toml", "fix = false", "fix = true", "tool.ruff.fix"),
        (
            "pyproject.toml",
            "[tool.ruff]",
            '[tool.uv.sources]\nsix = { path = "six" }\n[tool.ruff]',
            "tool.uv.sources",
        ),
        ("pyproject.toml", "[tool.ruff]", "[tool.pytest.ini_options]\n[tool.ruff]", "tool.pytest"),
        ("pyproject.toml", '"^2.0"', '{ git = "ruff" }', "new source"),
        ("pyproject.toml", "[project]", "[project", "cannot be read"),
        ("setup.cfg", "E1", "E", "flake8.ignore"),
        ("setup.py", '"six==1.0"', 'print("six")', "its code"),
        ("package.json", "jest", "true", "scripts.test"),
        ("package.json", '"1.0"', '"someone/ms"', "new source"),
        ("package.json", '"1.0"', '"file:ms"', "new source"),
        ("pnpm-workspace.yaml", "[a]", "[]", "packages"),
        ("Cargo.toml", "true", "false", "lib.test"),
        ("Cargo.toml", '"1.0"', '{ package = "other", version = "1" }', "new source"),
        ("Cargo.toml", '"1.0"', '{ path = "1log" }', "new source"),
        ("go.mod", "require (", "replace (", "replace"),
        ("pom.xml", "false", "true", "skipTests"),
        ("pom.xml", "</version>", "</version><systemPath>a.jar</systemPath>", "new source"),
        ("build.gradle", "true", "false", "enabled"),
        ("uv.lock", "files.example", "other.example", "other.example"),
        ("uv.lock", 'registry = "https://index.example/simple"', 'directory = "six"', "new source"),
        ("package-lock.json", "ms/-/ms", "other/-/other", "another package"),
        ("package-lock.json", "https://registry.example/ms/-/ms-1.0.tgz", "file:ms", "new source"),
        ("yarn.lock", "registry.example", "other.example", "other.example"),
        (
            "pnpm-lock.yaml",
            "integrity: sha512-aa",
            "tarball: https://other.example/ms/-/ms-1.tgz",
            "other.example",
        ),
        (
            "Cargo.lock",
            "registry+https://index.example/crates",
            "git+https://index.example/log",
            "new source",
        ),
        ("Cargo.lock", FILES["Cargo.lock"], "", "deleted"),
    ],
)
def test_anything_else_is_refused(path, old, new, words):
    assert words in refusal(path, old, new)


def test_another_version_from_the_same_folder_is_no_new_source():
    old = b'{"dependencies": {"ms": "file:vendor/ms-1.0.0.tgz"}}'
    assert [*beyond_dependencies(Edit("package.json", old, old.replace(b"1.0.0", b"1.2.0")))] == []
    assert [*beyond_dependencies(Edit("package.json", old, old.replace(b"vendor", b"other")))]


@pytest.mark.parametrize(
    ("place", "allowed"), [("vendor/ms", True), ("packages/own", True), ("vendor/other", False)]
)
def test_a_stale_lock_may_catch_up_with_what_the_manifests_name(tmp_path, place, allowed):
    files = {
        "package.json": '{"dependencies": {"ms": "file:./vendor/ms"}}',
        "packages/own/package.json": "{}",
    }
    repository = Repository.open(Repo(tmp_path, files).path)
    edit = Edit("package-lock.json", b"{}", f'{{"node_modules/ms": {{"resolved": "{place}"}}}}'.encode())
    assert (not [*beyond_dependencies(edit, declarations(repository, repository.head))]) is allowed
