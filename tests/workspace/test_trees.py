from concurrent.futures import ThreadPoolExecutor

import pytest

from citriage.errors import InputError
from support.labs import KINDS, open_lab, open_tree, recipe_of, said, sandbox_of
from support.repos import Repo

pytestmark = pytest.mark.needs("bwrap")

STAMP = "mkdir -p node_modules; cat package.json >node_modules/installed; echo $RANDOM$RANDOM | tee $HOME/stamp made"


@pytest.fixture(params=KINDS)
def sandbox(request):
    return sandbox_of(request.param)


@pytest.fixture
def repo(tmp_path):
    return Repo(
        tmp_path / "shop", {"package.json": "1\n", "app/__init__.py": "x = 1\n", "run.sh": "echo run\n"}
    )


def test_a_script_stops_at_its_first_failure(repo, sandbox):
    with open_tree(repo, sandbox=sandbox) as tree:
        done = tree.run(
            'echo "$WORD"; ls >&2; (exit 3) | cat; echo never', directory="app", env={"WORD": "$(id) *"}
        )
    assert (done.exit_code, done.output, done.timed_out) == (3, "$(id) *\n__init__.py\n", False)


@pytest.mark.parametrize("kind", [*KINDS, "bwrap's overlay"])
def test_one_tree_cannot_spoil_the_next(repo, kind):
    sandbox = sandbox_of(kind)
    look = "cat made ~/stamp node_modules/installed app/__init__.py $TMPDIR/left"
    with open_lab(
        repo, recipe_of(setup=[STAMP, "echo left >$TMPDIR/left"], test="true"), sandbox=sandbox
    ) as lab:
        with lab.tree(repo.head) as tree:
            fresh = said(tree, look)
            said(tree, "echo spoilt | tee -a made ~/stamp app/__init__.py $TMPDIR/left; rm -r node_modules")
            assert tree.read("node_modules/installed") is None
            said(tree, "mkdir node_modules")
            assert tree.read("node_modules/installed") is None
        with lab.tree(repo.head) as tree:
            assert said(tree, look) == fresh
            assert tree.read("node_modules/installed") == b"1\n"


@pytest.mark.parametrize("kind", ["overlay", "bwrap's overlay"])
@pytest.mark.parametrize(
    "mess",
    [
        "echo x | tee -a made ~/stamp app/__init__.py node_modules/installed $TMPDIR/left /scratch/left",
        "rm -r node_modules made ~/stamp run.sh; mkdir node_modules app/.tox; touch app/.tox/left ~/.npm",
        "rm -r app; mkdir app; git checkout -q app",
        "cd /ci; rm -r work; mkdir work",
        "rm -r app; ln -s /tmp app; chmod +x run.sh; git commit -qam Mess",
    ],
)
def test_a_recycled_tree_is_as_a_new_one(repo, kind, mess):
    first, second = repo.head, repo.commit("More", {"app/more.py": "", "run.sh": "echo other\n"})
    look = "git log --format=%H; find . ~/stamp ~/.npm /tmp/left /scratch -name .git -prune -o -printf '%p %y %m\\n'"
    look = f"({look} || true) 2>&1 | sort; grep -r --exclude-dir=.git . . ~/stamp | sort"
    recipe = recipe_of(setup=[STAMP, "echo built >app/built"], test="true")
    with open_lab(repo, recipe, sandbox=sandbox_of(kind)) as lab:
        with lab.tree(first, recycled=True) as earlier:
            said(earlier, mess)
        with lab.tree(second, recycled=True) as recycled, lab.tree(second) as new:
            assert recycled.path == earlier.path != new.path
            assert said(recycled, look) == said(new, look)


def test_set_up_runs_once_for_each_set_of_manifests(repo):
    first, same = repo.head, repo.commit("Source", {"app/__init__.py": "x = 2\n", "app/new.py": ""})
    other = repo.commit("Manifest", {"package.json": "2\n"})
    with open_lab(repo, recipe_of(setup=[STAMP], test="true")) as lab, ThreadPoolExecutor(4) as pool:

        def look(commit):
            with lab.tree(commit) as tree:
                return said(tree, "cat node_modules/installed made").split()

        seen = list(pool.map(look, [first, same, other, first]))
    assert seen[0] == seen[1] == seen[3]
    assert (seen[0][0], seen[2][0]) == ("1", "2")


def test_a_failed_set_up_is_reported_and_stops_there(repo):
    with open_lab(repo, recipe_of(setup=["echo one", "echo two; exit 7", "echo three"], test="true")) as lab:
        with lab.tree(repo.head) as tree:
            assert (tree.setup_failure.exit_code, tree.setup_failure.output, tree.setup_output) == (
                7,
                "two\n",
                "one\ntwo\n",
            )
        with lab.tree(repo.head, setup=False) as tree:
            assert (tree.setup_failure, tree.setup_output) == (None, "")


def test_set_up_passes_variables_on_as_in_a_workflow(repo):
    exporting = 'printf "A=1=2\\nB<<END\\ntwo\\nlines\\nEND\\n" >>$GITHUB_ENV; echo $PWD/app >>$GITHUB_PATH'
    with open_tree(repo, recipe_of(setup=[exporting, 'echo "C=$A" >>$GITHUB_ENV'], test="true")) as tree:
        assert said(tree, 'echo "$B|$C|${PATH%%:*}"') == f"two\nlines|1=2|{tree.inside}/app"


def test_moving_drops_litter_and_keeps_packages(repo, sandbox):
    first = repo.head
    repo.commit("Two", {"app/__init__.py": "x = 2\n", "gone/__init__.py": ""})
    with open_tree(repo, recipe_of(setup=[STAMP], test="true"), sandbox=sandbox) as tree:
        made = tree.read("made")
        said(
            tree,
            "python -c 'import app, gone'; echo x | tee made run.sh litter ~/litter $TMPDIR/litter node_modules/new",
        )
        tree.move_to(first)
        assert said(tree, "python -c 'import app; print(app.x)'; cat run.sh") == "1\necho run"
        assert said(tree, "ls . node_modules ~ $TMPDIR | grep -E 'gone|litter|new'") == "new"
        assert (tree.read("made"), said(tree, "git rev-parse HEAD")) == (made, first)


def test_a_change_that_hides_its_time_is_undone_too(repo):
    with open_tree(repo) as tree:
        said(tree, "cp -p run.sh $TMPDIR/time; echo 'echo bad' >run.sh; touch -r $TMPDIR/time run.sh")
        tree.move_to(tree.commit)
        assert tree.read("run.sh") == b"echo run\n"


def test_writes_within_one_second_leave_no_stale_bytecode(repo):
    with open_tree(repo) as tree:
        for value in "234":
            tree.write("app/__init__.py", f"x = {value}\n".encode())
            assert said(tree, "python -c 'import app; print(app.x)'") == value


def test_a_snapshot_holds_neither_set_ups_changes_nor_litter(repo, sandbox):
    with (
        open_lab(repo, recipe_of(setup=["chmod +x run.sh", STAMP], test="true"), sandbox=sandbox) as lab,
        lab.tree(repo.head) as tree,
    ):
        assert tree.snapshot("Nothing") == repo.head
        said(tree, "./run.sh >litter; echo 'x = 2' >app/__init__.py; rm package.json")
        tree.write("new/file.txt", b"new")
        changes = lab.repository.changes(repo.head, tree.snapshot("Fix", ["new/file.txt"]))
    assert [(change.path, change.status) for change in changes] == [
        ("app/__init__.py", "M"),
        ("new/file.txt", "A"),
        ("package.json", "D"),
    ]


def test_git_works_inside(repo, sandbox):
    repo.git("tag", "--annotate", "--message", "One", "v1.0")
    with open_tree(repo, recipe_of(setup=["git describe --dirty"], test="true"), sandbox=sandbox) as tree:
        assert tree.setup_output == "v1.0\n"
        said(tree, "git diff-index --quiet HEAD && git diff --exit-code origin/main")
        assert tree.run("echo 'x = 2' >app/__init__.py; git diff --quiet").exit_code == 1
        assert said(tree, "git commit -qam Inside; git rev-list --count HEAD") == "2"


def test_links_left_by_a_command_lead_nowhere(repo, sandbox, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "__init__.py").write_text("private")
    with open_lab(repo, sandbox=sandbox) as lab, lab.tree(repo.head) as tree:
        for planting in (f"rm -r app; ln -s {outside} app", f"cd ..; mv work old; ln -s {outside} work"):
            said(tree, f"mkfifo pipe; ln -sf {outside}/__init__.py {tree.scratch_inside}/report; {planting}")
            assert [
                tree.read(path)
                for path in ("app/__init__.py", "__init__.py", "pipe", f"{tree.scratch_inside}/report")
            ] == [None] * 4
            assert lab.repository.read(tree.snapshot("Look"), "app/__init__.py") is None
            tree.write("app/__init__.py", b"written")
            tree.move_to(repo.head)
            assert tree.read("app/__init__.py") == b"x = 1\n"
    assert [(file.name, file.read_text()) for file in outside.iterdir()] == [("__init__.py", "private")]


@pytest.mark.parametrize("path", ["../home/x", "/etc/hostname", "", "a/../..", "a\0b"])
def test_a_path_outside_the_tree_is_refused(repo, path):
    with open_tree(repo) as tree:
        for access in (tree.read, lambda path: tree.write(path, b"")):
            with pytest.raises(InputError, match="not a path inside"):
                access(path)
