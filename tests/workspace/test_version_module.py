import pytest

from citriage.workspace.inputs import Watch, version_module

MODULE = "src/shop/__init__.py"


@pytest.mark.parametrize(
    "command",
    ["pip install -e . pytest", '.venv/bin/pip install -r ci/needs.txt -e ".[test]"', "uv sync --locked"],
)
def test_an_editable_install_reads_one_module_only_for_its_version(command):
    assert version_module(command, ["setup.py", "README.md", MODULE]) == MODULE
    assert version_module(command, [MODULE, "src/shop/compiled.py"]) is None


@pytest.mark.parametrize(
    "command",
    [
        "pip install . pytest",
        'pip install -e tools ".[test]"',
        "pip install -e . packages/shop",
        "pip install -e .\npython -m build",
        "uv sync --no-editable",
    ],
)
def test_a_command_that_may_copy_the_module_depends_on_it(command):
    assert version_module(command, [MODULE]) is None


def test_a_later_step_that_reads_the_module_is_still_noticed(tmp_path):
    file = tmp_path / MODULE
    file.parent.mkdir(parents=True)
    file.write_text("__version__ = '1'")
    watch = Watch(tmp_path, [MODULE])
    for step, command in enumerate(["pip install -e .", "./generate"]):
        file.read_text()
        watch.note(step, command)
    assert watch.first_read == {MODULE: 0 if watch.is_blind else 1}
