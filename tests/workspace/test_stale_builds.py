"""Whatever set-up built from the source, checks test the commit that the tree is at."""

import pytest

from citriage.workspace import inputs
from citriage.workspace.images import REPEATABLE
from citriage.workspace.repository import Change
from support.labs import KINDS, open_lab, open_tree, recipe_of, said, sandbox_of
from support.repos import Repo

pytestmark = pytest.mark.needs("bwrap")

# A build backend that needs no index, and packs the source as any other does.
BACKEND = """
    import pathlib, zipfile

    def build_wheel(folder, config_settings=None, metadata_directory=None):
        with zipfile.ZipFile(f"{folder}/shop-1-py3-none-any.whl", "w") as wheel:
            for file in pathlib.Path("src").glob("*.py"):
                wheel.write(file, file.name)
            info = "shop-1.dist-info"
            wheel.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\\nName: shop\\nVersion: 1\\n")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n")
            wheel.writestr(f"{info}/RECORD", f"shop.py,,\\n{info}/METADATA,,\\n{info}/WHEEL,,\\n")
        return "shop-1-py3-none-any.whl"
"""
PROJECT = {
    "pyproject.toml": "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n",
    "backend.py": BACKEND,
    "src/shop.py": "print(1)\n",
    "tests/test_shop.py": "",
}
ONCE = "echo $RANDOM$RANDOM >stamp"


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "shop", PROJECT)


@pytest.mark.parametrize(
    ("kind", "installer"),
    [
        ("overlay", "pip install --no-index ."),
        *((kind, "uv pip install --python python --offline .") for kind in KINDS[1:]),
    ],
)
def test_an_install_of_the_project_is_redone_and_nothing_before_it(repo, kind, installer):
    first = repo.head
    repo.commit("Two", {"src/shop.py": "print(2)\n"})
    with open_tree(repo, recipe_of(setup=[ONCE, installer], test="true"), sandbox=sandbox_of(kind)) as tree:
        assert said(tree, "python -m shop") == "2"
        stamp = tree.read("stamp")
        tree.move_to(first)
        assert (said(tree, "python -m shop"), tree.read("stamp")) == ("1", stamp)


@pytest.mark.parametrize(
    "building",
    [
        "cp -r src lib",
        "cp -rl src lib",
        "[ -d lib ] || cp -r src lib",
        "mkdir lib; git archive HEAD:src | tar -xC lib",
    ],
)
def test_any_copy_of_the_source_follows_the_commit(repo, building):
    first = repo.head
    changed = repo.commit("Change", {"src/shop.py": "print(2)\n"})
    added = repo.commit("Add", {"src/zoo.py": "print(3)\n"})
    with open_lab(repo, recipe_of(setup=[building], test="true")) as lab, lab.tree(first) as tree:
        for commit, expected in [(changed, "print(2)"), (added, "print(2)\nprint(3)"), (first, "print(1)")]:
            tree.move_to(commit)
            assert said(tree, "cat lib/*") == expected


@pytest.mark.needs("npm")
def test_a_build_script_runs_again_without_its_old_products(repo):
    first = repo.commit("Node", {"package.json": '{"scripts": {"build": "cat src/* >>bundle"}}'})
    repo.commit("Two", {"src/shop.py": "print(2)\n"})
    with open_tree(repo, recipe_of(setup=[ONCE, "npm run build"], test="true")) as tree:
        stamp = tree.read("stamp")
        tree.move_to(first)
        assert (said(tree, "cat bundle"), tree.read("stamp")) == ("print(1)", stamp)


def test_a_written_file_is_built_before_the_next_check(repo):
    with (
        open_lab(repo, recipe_of(setup=["python src/shop.py >built"], test="true")) as lab,
        lab.tree(repo.head) as tree,
    ):
        tree.write("src/shop.py", b"print(2)\n")
        assert said(tree, "cat built") == "2"
        assert lab.repository.read(tree.snapshot("Fix"), "src/shop.py") == b"print(2)\n"
        tree.write("src/shop.py", b"print(\n")
        assert "SyntaxError" in tree.run("cat built").output


def test_a_change_to_what_set_up_never_read_costs_no_set_up(repo):
    first = repo.head
    repo.commit("Tests", {"tests/test_shop.py": "pass\n", "docs/new.md": ""})
    with open_tree(repo, recipe_of(setup=[f"git status; cp -r src lib; {ONCE}"], test="true")) as tree:
        stamp = tree.read("stamp")
        tree.move_to(first)
        assert tree.read("stamp") == stamp


def test_where_reads_do_not_show_every_file_counts(repo, monkeypatch):
    monkeypatch.setattr(inputs, "_shows_reads", lambda _: False)
    first = repo.head
    repo.commit("Tests", {"tests/test_shop.py": "pass\n"})
    with open_tree(repo, recipe_of(setup=[ONCE], test="true")) as tree:
        stamp = tree.read("stamp")
        tree.move_to(first)
        assert tree.read("stamp") != stamp


def test_a_failed_set_up_is_tried_again_when_the_missing_file_comes(repo):
    first, mended = repo.head, repo.commit("Mend", {"data/needed": ""})
    with (
        open_lab(repo, recipe_of(setup=["test -f data/needed"], test="true")) as lab,
        lab.tree(first) as tree,
    ):
        assert tree.setup_failure
        tree.move_to(mended)
        assert tree.setup_failure is None


@pytest.mark.needs("cargo")
def test_cargo_builds_what_the_commit_holds(tmp_path):
    manifest = '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n'
    repo = Repo(tmp_path / "shop", {"Cargo.toml": manifest, "src/main.rs": 'fn main() { print!("1") }'})
    first = repo.head
    repo.commit("Two", {"src/main.rs": 'fn main() { print!("2") }'})
    with open_tree(repo) as tree:
        assert said(tree, "cargo run -q") == "2"
        tree.move_to(first)
        assert said(tree, "test -x target/debug/shop; cargo run -q") == "1"


@pytest.mark.parametrize(
    ("path", "status", "step"),
    [
        ("src/a.ts", "M", 1),
        ("src/a.ts", "D", 1),
        ("src/logo.svg", "A", 1),
        ("lib/b.ts", "A", 1),
        ("uv.lock", "A", 0),
        ("fresh/__init__.py", "A", 0),
        ("README.md", "D", 0),
        ("yarn.lock", "D", 0),
        ("src/authors.txt", "M", 1),
        ("README.md", "M", None),
        ("tests/test_new.py", "A", None),
        ("docs/requirements.txt", "M", None),
    ],
)
def test_which_changes_outdate_an_image(path, status, step):
    read = {"pyproject.toml": 0, "README.md": 0, "src/a.ts": 1, "src/authors.txt": 1}
    change = Change(path=path, status=status, old_mode="100644", new_mode="100644")
    assert inputs.outdated(read, [change], failed=False).get(path) == step


@pytest.mark.parametrize(
    ("command", "is_repeatable"),
    [
        (".venv/bin/python -m pip install '.[test]'", True),
        ("CI=1 pnpm -r build", True),
        ("cargo test --no-run", True),
        ("pip install dist/*.whl", False),
        ("pip install --target vendor .", False),
        ("npm pack", False),
        ("cp -r src $HOME/lib", False),
        ("echo src/* >>~/list", False),
        ("go run ./gen | tee -a ~/log", False),
        ('echo "$PWD/bin" >> "$GITHUB_PATH"', True),
        ("make", False),
    ],
)
def test_only_known_commands_are_run_again_in_place(command, is_repeatable):
    assert bool(REPEATABLE.fullmatch(command)) == is_repeatable
