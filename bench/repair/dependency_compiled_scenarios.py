"""Breaks in Rust and Go. Their packages are made up and served from folders, so no registry is needed."""

from bench.repair.dependency_scenarios import fixed
from bench.repair.project import Project
from bench.repair.scenario import scenario
from support.registries import Release, crates, go_proxy

CARGO = '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n\n[dependencies]\n'
UNITS = {f"units 1.{minor}.0": f"pub const KILO: u32 = {1000 if minor < 6 else 1024};" for minor in range(12)}
SIZES = Release("pub fn bytes(kilo: u32) -> u32 { kilo * units::KILO }", {"units": "1"})
RUST = {
    "Cargo.toml": f'{CARGO}sizes = "1"\n',
    "src/lib.rs": "pub use sizes::bytes;\n",
    "tests/sizes.rs": "#[test]\nfn converts() {\n    assert_eq!(app::bytes(2), 2000);\n}\n",
    **crates(UNITS | {"sizes 1.0.0": SIZES}),
}


def rust(shop, files):
    return Project(
        shop.folder / "app", ["cargo fetch --locked", "cargo test --locked"], files, busy=["src/*.rs"]
    )


@scenario("rust", "cargo")
def cargo_update_changes_a_result(shop):
    project = rust(shop, RUST).lock("cargo generate-lockfile && cargo update units --precise 1.1.0")
    project.commit("Update the lock")
    return fixed(project.lock("cargo update"), "units==1.6.0")


@scenario("rust", "cargo")
def cargo_stale_lock(shop):
    files = {"Cargo.toml": CARGO, "src/lib.rs": "pub fn bytes(kilo: u32) -> u32 { kilo * 1000 }\n"}
    project = rust(shop, RUST | files).lock("cargo generate-lockfile")
    project.commit(
        "Use sizes",
        {"Cargo.toml": f'{CARGO}sizes = "1"\nunits = "=1.1.0"\n', "src/lib.rs": RUST["src/lib.rs"]},
    )
    return fixed(project, keeps={"Cargo.lock": "sizes"})


GO_SETTINGS = 'GOPROXY="file://$PWD/proxy" GOSUMDB=off'
GO = {
    "go.mod": "module app\n\ngo 1.21\n",
    "app.go": 'package app\n\nimport "mod.example/units"\n\nfunc Bytes(kilo int) int { return kilo * units.Kilo }\n',
    "app_test.go": 'package app\n\nimport "testing"\n\n'
    'func TestBytes(t *testing.T) {\n\tif Bytes(2) != 2000 {\n\t\tt.Fatal("wrong size")\n\t}\n}\n',
    **go_proxy(
        {
            f"mod.example/units v1.{minor}.0": f"const Kilo = {1000 if minor < 6 else 1024}"
            for minor in range(12)
        }
    ),
}


def go(shop):
    env = {"GOPROXY": "file://${{ github.workspace }}/proxy", "GOSUMDB": "off"}
    project = Project(shop.folder / "app", ["go test ./..."], GO, busy=["app.go"], env=env)
    project.prelude.append(f"export {GO_SETTINGS}")
    return project.lock(f"{GO_SETTINGS} go get mod.example/units@v1.1.0")


@scenario("go", "go")
def go_get_changes_a_result(shop):
    project = go(shop)
    project.commit("Bump units")
    return fixed(project.lock(f"{GO_SETTINGS} go get mod.example/units@v1.11.0"), "mod.example/units==v1.6.0")


@scenario("go", "go")
def go_sum_left_behind(shop):
    project = go(shop)
    project.replace("go.mod", "v1.1.0", "v1.2.0").commit("Bump units")
    return fixed(project, keeps={"go.sum": "v1.2.0 h1:"})
