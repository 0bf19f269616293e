"""Package registries made of files, which a test commits to its repository so that the sandbox sees them.

Each function takes `{"name version": Release or source text}` and gives `{path: bytes}`.
"""

import base64
import hashlib
import io
import json
import tarfile
import zipfile
from dataclasses import dataclass, field


@dataclass
class Release:
    source: str = ""
    needs: dict[str, str] = field(default_factory=dict)
    yanked: bool = False


def _each(releases):
    for key, release in releases.items():
        yield *key.split(), Release(release) if isinstance(release, str) else release


def _zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(name), text)
    return content.getvalue()


def _tarred(files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return content.getvalue()


def wheels(releases):
    """For `--no-index --find-links wheels`."""
    files = {}
    for name, version, release in _each(releases):
        module = name.replace("-", "_")
        info = f"{module}-{version}.dist-info"
        needs = "".join(f"Requires-Dist: {other}{spec}\n" for other, spec in release.needs.items())
        members = {
            f"{module}/__init__.py": release.source,
            f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}",
            f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        }
        record = "".join(f"{path},,\n" for path in [*members, f"{info}/RECORD"])
        files[f"wheels/{module}-{version}-py3-none-any.whl"] = _zipped({**members, f"{info}/RECORD": record})
    return files


def npm_registry(releases, address):
    """What a static server at `address` must answer, by path."""
    files, packages = {}, {}
    for name, version, release in _each(releases):
        manifest = {"name": name, "version": version, "dependencies": release.needs}
        path = f"/{name}/-/{name.rpartition('/')[2]}-{version}.tgz"
        files[path] = _tarred(
            {"package/package.json": json.dumps(manifest), "package/index.js": release.source}
        )
        integrity = "sha512-" + base64.b64encode(hashlib.sha512(files[path]).digest()).decode()
        dist = {
            "tarball": address + path,
            "integrity": integrity,
            "shasum": hashlib.sha1(files[path]).hexdigest(),
        }
        packages.setdefault(name, {})[version] = manifest | {"dist": dist}
    for name, versions in packages.items():
        tags = {"latest": [version for version in versions if "-" not in version][-1]}
        files[f"/{name}"] = json.dumps({"name": name, "dist-tags": tags, "versions": versions}).encode()
    return files


def crates(releases):
    """A local registry, and the settings that make Cargo use it."""
    settings = '[source.crates-io]\nreplace-with = "local"\n\n[source.local]\nlocal-registry = "registry"\n'
    files = {".cargo/config.toml": settings.encode()}
    for name, version, release in _each(releases):
        needs = "".join(f'{other} = "{spec}"\n' for other, spec in release.needs.items())
        manifest = (
            f'[package]\nname = "{name}"\nversion = "{version}"\nedition = "2021"\n[dependencies]\n{needs}'
        )
        crate = _tarred(
            {f"{name}-{version}/Cargo.toml": manifest, f"{name}-{version}/src/lib.rs": release.source}
        )
        usual = {
            "features": [],
            "optional": False,
            "default_features": True,
            "target": None,
            "kind": "normal",
        }
        line = {
            "name": name,
            "vers": version,
            "deps": [{"name": other, "req": spec, **usual} for other, spec in release.needs.items()],
            "cksum": hashlib.sha256(crate).hexdigest(),
            "features": {},
            "yanked": release.yanked,
        }
        index = f"registry/index/{name[:2]}/{name[2:4]}/{name}"
        files[index] = files.get(index, b"") + json.dumps(line).encode() + b"\n"
        files[f"registry/{name}-{version}.crate"] = crate
    return files


def go_proxy(releases):
    """For `GOPROXY=file://$PWD/proxy`."""
    files = {}
    for name, version, release in _each(releases):
        needs = "".join(f"require {other} {spec}\n" for other, spec in release.needs.items())
        manifest, folder = f"module {name}\n\ngo 1.21\n{needs}", f"proxy/{name}/@v"
        source = f"package {name.rpartition('/')[2]}\n{release.source}\n"
        files[f"{folder}/list"] = files.get(f"{folder}/list", b"") + f"{version}\n".encode()
        files[f"{folder}/{version}.info"] = json.dumps({"Version": version}).encode()
        files[f"{folder}/{version}.mod"] = manifest.encode()
        files[f"{folder}/{version}.zip"] = _zipped(
            {f"{name}@{version}/go.mod": manifest, f"{name}@{version}/lib.go": source}
        )
    return files
