"""Each Node package manager, against a registry on loopback that stands for the operator's mirror."""

import json
import subprocess
from urllib.parse import unquote

import pytest

from support.labs import recipe_of
from support.loopback import Loopback, Response
from support.registries import Release, npm_registry
from support.repos import Repo
from support.studies import study

pytestmark = pytest.mark.needs("bwrap", "node")

OLD, NEW = "exports.shout = () => {}", "exports.yell = () => {}"
RELEASES = {
    "frame 1.0.0": Release('const voice = require("voice"); voice.shout()', {"voice": "^1.0.0"}),
    "voice 1.0.0": OLD,
    "voice 1.1.0": NEW,
    "voice 2.0.0": NEW,
}
TOOLS = {
    "npm": ("npm install", "npm ci", "package-lock.json"),
    "pnpm": ("pnpm install --no-frozen-lockfile", "pnpm install --frozen-lockfile", "pnpm-lock.yaml"),
    "yarn": ("yarn install", "yarn install --frozen-lockfile", "yarn.lock"),
    "bun": ("bun install", "bun install --frozen-lockfile", "bun.lock"),
}
OVERRIDES = {
    "npm": {"overrides": {"frame": {"voice": ">=1.0.0 <1.1.0"}}},
    "pnpm": {"pnpm": {"overrides": {"frame>voice": ">=1.0.0 <1.1.0"}}},
    "yarn": {"resolutions": {"**/frame/voice": ">=1.0.0 <1.1.0"}},
    "bun": {"overrides": {"voice": ">=1.0.0 <1.1.0"}},
}


class Registry(Loopback):
    def answer(self, call):
        content = self.files.get(unquote(call.path))
        return Response(200, content) if content else Response(404, {})


@pytest.fixture
def mirror(monkeypatch):
    with Registry() as registry:
        registry.files = npm_registry(RELEASES, registry.url)
        for variable in ("npm_config_registry", "YARN_REGISTRY"):
            monkeypatch.setenv(variable, registry.url)
        yield registry.url


def manifest(needs):
    return {"name": "app", "version": "1.0.0", "dependencies": needs}


def locked_project(folder, tool, needs):
    repo = Repo(
        folder / "app",
        {".gitignore": "node_modules\n", "package.json": json.dumps(manifest(needs), indent=2)},
    )
    lock = f"HOME={folder} {TOOLS[tool][0]}"
    subprocess.run(lock, shell=True, cwd=repo.path, check=True, capture_output=True)
    repo.commit("Lock")
    return repo


@pytest.mark.parametrize("tool", [pytest.param(tool, marks=pytest.mark.needs(tool)) for tool in TOOLS])
def test_a_transitive_package_is_overridden_and_another_copy_is_left_alone(tmp_path, mirror, tool):
    needs = {"frame": "1.0.0"} | ({} if tool == "bun" else {"voice": "^2.0.0"})
    check = """node -e 'require("frame")'"""
    found = study(locked_project(tmp_path, tool, needs), recipe_of(setup=[TOOLS[tool][1]], test=check))
    assert found.study.culprit == "voice==1.1.0"
    assert json.loads(found.files["package.json"]) == manifest(needs) | OVERRIDES[tool]
    assert TOOLS[tool][2] in found.files


@pytest.mark.needs("npm")
def test_a_refreshed_lock_names_the_projects_registry_and_not_the_mirror(tmp_path, mirror, monkeypatch):
    repo = locked_project(tmp_path, "npm", {"voice": "1.0.0"})
    lock = (repo.path / "package-lock.json").read_text().replace(mirror, "https://public.example")
    needs = json.dumps(manifest({"frame": "1.0.0", "voice": "1.0.0"}))
    repo.commit("Add frame", {"package.json": needs, "package-lock.json": lock})
    found = study(repo, recipe_of(setup=["npm ci --replace-registry-host=always"], test="true"))
    assert "https://public.example/frame/-/frame-1.0.0.tgz" in found.files["package-lock.json"]
    assert mirror not in found.files["package-lock.json"]
