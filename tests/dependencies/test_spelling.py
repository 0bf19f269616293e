"""A pin is written in the file's own style, and nothing else in the file changes."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.specifiers import SpecifierSet

from citriage.ecosystems.node.ranges import PackageJson, PnpmWorkspace
from citriage.ecosystems.packages import Entry, Package
from citriage.ecosystems.projects import find_projects
from citriage.ecosystems.python.indexes import index_options
from citriage.ecosystems.python.requirements import respell
from citriage.ecosystems.releases import Pin, floor, respell_caret, stable
from citriage.experiments.dependencies.outcomes import plain
from citriage.workspace.repository import Repository
from support.labs import recipe_of
from support.repos import Repo

MAJOR, MINOR = Pin("voice", "1.9.0", below="2.0.0"), Pin("voice", "1.3.2", below="1.4.0")


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("", "<1.4.0"),
        (">=1.0", ">=1.0,<1.4.0"),
        (">= 1.0, < 3, != 1.1", ">= 1.0, != 1.1, < 1.4.0"),
        ("~=1.2", "~=1.2,<1.4.0"),
        ("==1.*", "==1.*,<1.4.0"),
        ("==2.1", "==1.3.2"),
        (">=2", ">=1.3.2,<1.4.0"),
    ],
)
def test_python_ranges(spec, expected):
    assert respell(spec, MINOR) == expected


VERSIONS = st.tuples(st.integers(0, 3), st.integers(0, 3)).map("{0[0]}.{0[1]}".format)
CLAUSES = st.tuples(st.sampled_from([">=", ">", "<", "<=", "==", "~=", "!="]), VERSIONS).map("".join)


@given(st.lists(CLAUSES, max_size=3), st.sets(VERSIONS, min_size=2, max_size=2))
def test_a_python_range_admits_what_works_and_not_what_breaks(clauses, versions):
    works, breaks = sorted(versions)
    allowed = SpecifierSet(respell(",".join(clauses), Pin("voice", works, below=breaks)))
    assert works in allowed and breaks not in allowed


@pytest.mark.parametrize(
    ("spec", "pin", "expected"),
    [
        ("^2.1.0", MAJOR, "^1.9.0"),
        ("^1.2.0", MINOR, ">=1.2.0 <1.4.0"),
        ("~1.4.0", MINOR, "~1.3.2"),
        ("2.1.0", MAJOR, "1.9.0"),
        (">=1", MAJOR, ">=1 <2.0.0"),
        ("latest", MAJOR, "^1.9.0"),
        ("^1 || ^2", MAJOR, "^1.9.0"),
        ("^0.5.0", Pin("voice", "0.4.2", below="0.5.0"), "^0.4.2"),
        ("^1.0.0", Pin("voice", "2.0.0"), "^2.0.0"),
    ],
)
def test_caret_ranges(spec, pin, expected):
    assert respell_caret(spec, pin, joint=" ") == expected


@pytest.mark.parametrize(
    ("spec", "lowest"),
    [
        ("<2", None),
        ("< 2", None),
        ("!= 1", None),
        ("*", None),
        (">= 1.2, <3", "1.2"),
        ("^3 || ^2.1", "2.1"),
        ("v1.2.3", "v1.2.3"),
    ],
)
def test_floors(spec, lowest):
    assert floor(spec) == lowest


def test_pre_releases_are_left_out():
    versions = ["1.10.0", "2.0rc1", "2.0.0-1", "v0.0.0-20200101-abcdef", "1.9.0+wasi-2"]
    assert stable(versions) == ["1.9.0+wasi-2", "1.10.0"]


PIP, POETRY = "pip install -r requirements.txt", "poetry install"
PINS = {
    "a marker and a comment": (
        PIP,
        "requirements.txt",
        "Voice[x]@@ ; os_name == 'posix'  # why\n",
        "",
        "<2.0.0",
    ),
    "another Python's line": (
        PIP,
        "requirements.txt",
        "voice<1; os_name=='nt'\nvoice>1@@;os_name!='nt'",
        "",
        ",<2.0.0",
    ),
    "no last line end": (PIP, "requirements.txt", "frame@@", "", "\nvoice<2.0.0\n"),
    "a frozen list": (PIP, "requirements.txt", "frame==1\nsix==1\n@@", "", "voice==1.9.0\n"),
    "pyproject": (
        "pip install .[test]",
        "pyproject.toml",
        "[project.optional-dependencies]\ndocs = ['six']\ntest = [\n  'frame',  # web\n@@]\n",
        "",
        "  'voice<2.0.0',\n",
    ),
    "setup.cfg": (
        "pip install .",
        "setup.cfg",
        "[options]\ninstall_requires =\n\tframe\n@@zip_safe = 0\n",
        "",
        "\tvoice<2.0.0\n",
    ),
    "setup.py": (
        "pip install .",
        "setup.py",
        "NEEDS = ['é', 'voice>=1@@']\nsetup(install_requires=NEEDS)\n",
        "",
        ",<2.0.0",
    ),
    "setup.py, added": (
        "pip install .",
        "setup.py",
        'setup(extras_require={"a": ["frame"@@]})\n',
        "",
        ', "voice<2.0.0"',
    ),
    "Poetry": (
        POETRY,
        "pyproject.toml",
        '[tool.poetry.dependencies]\nVoice = {version = "@@", optional = true}\n',
        "^2",
        "^1.9.0",
    ),
    "Poetry, added": (
        POETRY,
        "pyproject.toml",
        '[tool.poetry.dependencies]\nframe = "*"\n@@',
        "",
        'voice = "<2.0.0"\n',
    ),
    "Poetry 2": (POETRY, "pyproject.toml", '[project]\ndependencies = ["voice (>=1,@@)"]\n', "<3", "<2.0.0"),
    "npm": (
        "npm i",
        "package.json",
        '{\n\t"files": ["a"],\n\t"dependencies": {"voice": "@@"}\n}',
        "^2.0.0",
        "^1.9.0",
    ),
    "npm, an override": (
        "npm i",
        "package.json",
        '{\n  "name": "app"@@\n}\n',
        "",
        ',\n  "overrides": {\n    "voice": "^1.9.0"\n  }',
    ),
    "a pnpm catalog": ("pnpm i", "pnpm-workspace.yaml", "catalog:\n  voice: @@ # why\n", "^2.0.0", "^1.9.0"),
    "Cargo": (
        "cargo fetch",
        "Cargo.toml",
        '[workspace.dependencies]\nv = { package = "voice", version = "@@" }\n',
        "2.1.0",
        "1.9.0",
    ),
    "Go": (
        "go mod download",
        "go.mod",
        "module a\n\nrequire (\n\tvoice @@ // indirect\n)\n\nexclude voice v0.1.0\n",
        "v2.1.0",
        "v1.9.0",
    ),
}


def project_of(folder, files, setup):
    repository = Repository.open(Repo(folder, files).path)
    return find_projects(repository, repository.head, recipe_of(setup=[setup], test="true"), [])


@pytest.mark.parametrize(("setup", "file", "text", "old", "new"), PINS.values(), ids=PINS)
def test_pins(tmp_path, setup, file, text, old, new):
    """In a file with a byte-order mark and, where it has lines, Windows' line ends."""

    def saved(middle):
        return (
            "\ufeff" + text.replace("@@", middle).replace("\n", "\r\n" if "\n" in text else "\n")
        ).encode()

    [project] = project_of(
        tmp_path, {file: saved(old)} | ({"package.json": "{}"} if "pnpm" in file else {}), setup
    )
    installed = [Package("frame", "1", requires=("voice",)), Package("voice", "2.1.0", asked_by=(file,))]
    pin = Pin("voice", "v1.9.0" if file == "go.mod" else "1.9.0", below="2.0.0", replaces="2.1.0")
    assert project.edited(project.pinned([pin], installed)) == {file: saved(new)}


JSON = st.recursive(
    st.text() | st.integers(), lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=6
)


@given(st.dictionaries(st.sampled_from(["name", "pnpm", "z"]), JSON), st.sampled_from([None, 2, "\t"]))
def test_an_override_changes_nothing_else_in_package_json(document, indent):
    edited = PackageJson().put(
        json.dumps(document, indent=indent), Entry("", ("pnpm", "overrides"), "a>b", "1")
    )
    others = document["pnpm"] if isinstance(document.get("pnpm"), dict) else {}
    assert json.loads(edited) == document | {"pnpm": others | {"overrides": {"a>b": "1"}}}


@pytest.mark.parametrize(
    ("file", "text"),
    [
        *((file, "[{ voice") for file in ("pyproject.toml", "setup.py", "package.json", "Cargo.toml")),
        ("pyproject.toml", "project.dependencies = 1\ntool.uv.workspace.members = 1"),
        ("package.json", '{"workspaces": 1, "dependencies": ["voice"]}'),
        ("Cargo.toml", "workspace.members = 1\ndependencies.voice.version = 1"),
    ],
)
def test_a_malformed_manifest_has_no_entries(tmp_path, file, text):
    assert [project.entries for project in project_of(tmp_path, {file: text}, "true")] == [[]]


def test_a_member_belongs_to_its_workspace(tmp_path):
    files = {
        "web/package.json": '{"workspaces": ["apps/*"]}',
        "web/apps/a/package.json": "{}",
        "docs/go.mod": "",
    }
    [project] = project_of(tmp_path, files, "cd web/apps/a && npm install")
    assert list(project.manifests) == ["web/package.json", "web/apps/a/package.json"]


@pytest.mark.parametrize(
    ("file", "line", "version"),
    [
        ("setup.py", "2027-01-01T00:00:00Z Successfully installed six-1.0 Loud_Voice-1.2\r", "1.2"),
        (
            "setup.py",
            "Requirement already satisfied: loud-voice<3 in /a/site-packages (from b==1) (1.2)",
            "1.2",
        ),
        ("setup.py", "2027-01-01T00:00:00Z  + loud-voice==1.2", "1.2"),
        ("setup.py", "\x1b[32m+\x1b[39m \x1b[1mloud-voice\x1b[0m\x1b[2m==1.2\x1b[0m", "1.2"),
        ("setup.py", "  - Updating loud-voice (1.0 -> 1.2)", "1.2"),
        ("package.json", "+ loud-voice 1.2.0 (2.0.0 is available)", "1.2.0"),
        ("package.json", "├── loud-voice@1.2.0", "1.2.0"),
        ("Cargo.toml", "   Compiling loud-voice v1.2.0", "1.2.0"),
        ("go.mod", "go: downloading loud-voice v1.2.0", "v1.2.0"),
    ],
)
def test_versions_are_read_from_a_log(tmp_path, file, line, version):
    [project] = project_of(tmp_path, {file: ""}, "true")
    assert Package("loud-voice", version) in list(project.logged(plain(f"first\n{line}\nlast\n")))


def test_indexes_are_taken_from_commands_files_and_settings():
    texts = ["rm -f junk; pip install -i https://a.example/simple x", "# --no-index\n-f wheels\n"]
    settings = {"tool": {"poetry": {"source": [{"url": "https://b.example", "priority": "supplemental"}]}}}
    assert index_options(texts, settings) == [
        "--index-url=https://a.example/simple",
        "--extra-index-url=https://b.example",
        "--find-links=wheels",
    ]


@pytest.mark.parametrize(
    "table",
    [
        *("", " # none\n", " {}\n", " {b: ^1.0.0}\n", " {a: ^1.0.0, b: ^1.0.0}\n"),
        *("\n  a: >-\n    ^1.0.0\n", "\n  a: '>=\n    1'\n", "\n  a: &a ^1.0.0\n", "\n  a:\n    ^1.0.0\n"),
    ],
)
def test_an_override_is_put_into_a_workspace_file_however_that_is_written(table):
    workspace, entry = PnpmWorkspace(), Entry("", ("overrides",), "a", ">=1.0.0 <1.2.0")
    text = f"overrides:{table.rstrip()}\ncatalog:\n  c: ^2.0.0\n"
    others = {each for each in workspace.entries("", text) if each.name != "a"}
    assert set(workspace.entries("", workspace.put(text, entry))) == {entry, *others}


def test_a_workspace_file_that_nests_too_deep_is_refused():
    with pytest.raises(ValueError, match="depth"):
        PnpmWorkspace().entries("", "[" * 60 + "]" * 60)
