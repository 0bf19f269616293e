"""Small repositories with workflows, and the recipes found in them."""

from textwrap import dedent, indent

from citriage.recipe.finding import find_recipe
from citriage.workspace.repository import Repository
from support.repos import Repo

CI = ".github/workflows/ci.yml"


def workflow(jobs, on="push"):
    return f"on: {on}\njobs:\n" + indent(dedent(jobs).strip("\n"), "  ") + "\n"


def job(steps, **keys):
    """A workflow with one job, `test`."""
    settings = "".join(f"  {key.replace('_', '-')}: {value}\n" for key, value in keys.items())
    return workflow(
        f"test:\n  runs-on: ubuntu-latest\n{settings}  steps:\n" + indent(dedent(steps).strip("\n"), "    ")
    )


def script(text):
    """A workflow with one `run:` step."""
    return job("- run: |\n" + indent(dedent(text).strip("\n"), "    "))


def mirror(folder, files):
    repository = Repository.open(Repo(folder / "repo", files).path)
    return repository, repository.head


def recipe_in(folder, files, **options):
    return find_recipe(*mirror(folder, files), **options)


def commands(steps):
    return [step.command for step in steps]


def own_setup(recipe):
    """Without the steps that install a missing tool."""
    return commands(step for step in recipe.setup if "$HOME/.local" not in step.command)
