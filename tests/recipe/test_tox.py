"""What tox's own commands install is fetched during set-up."""

import pytest

from support.workflows import CI, job, recipe_in

WHEEL = "python -m pip wheel --quiet -w ~/.local/wheels"


def wheels(tmp_path, settings, call="tox"):
    recipe = recipe_in(tmp_path, {CI: job(f"- run: {call}"), "tox.ini": settings})
    lines = [line for step in recipe.setup for line in step.command.splitlines() if line.startswith(WHEEL)]
    assert ("PIP_NO_INDEX" in recipe.checks[0].env) == bool(lines)
    return [line.removeprefix(f"{WHEEL} ").removesuffix(" || true") for line in lines]


@pytest.mark.parametrize(
    ("commands", "wanted"),
    [
        ("commands = pytest", []),
        ("install_command = pip install {opts} {packages}", []),
        ("commands = pip install -U six", ["six"]),
        ("Commands: pip install six\n  # pip install seven", ["six"]),
        ("commands = pip install six\nnot a setting", []),
        ("commands_pre =\n  python -Im pip install -r {toxinidir}/more.txt  # why", ["-r ./more.txt"]),
        (
            "commands =\n  new: - {envpython} -m pip install --pre 'a>=2' \\\n    b\n  pytest",
            ["--pre 'a>=2' b"],
        ),
        (
            "commands =\n  pip install -e .[test] {posargs}\n  pip install -i https://a.example c",
            ["'.[test]'", "c"],
        ),
        ("commands = pip install 'a; touch b", []),
        ("commands = pip install a;b", ["'a;b'"]),
    ],
)
def test_each_install_is_fetched(tmp_path, commands, wanted):
    assert wheels(tmp_path, f"[testenv]\n{commands}\n") == wanted


@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_however_the_file_was_saved(tmp_path, newline):
    lines = ["[testenv]", "", "commands = pip install \\", "  six"]
    assert wheels(tmp_path, newline.join(lines).encode("utf-8-sig")) == ["six"]


@pytest.mark.parametrize(
    ("call", "wanted"), [("tox", ["a", "b", "c"]), ("tox -e py", ["a"]), ("tox -e py,unit", ["a", "c"])]
)
def test_only_for_the_environments_that_run(tmp_path, call, wanted):
    sections = {"testenv": "a", "testenv:docs": "b", "testenv:unit": "c"}
    settings = "".join(f"[{name}]\ncommands = pip install {package}\n" for name, package in sections.items())
    assert wheels(tmp_path, settings, call) == wanted
