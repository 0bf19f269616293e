"""A dependency fix changes versions and names, never scripts, settings or where packages come from."""

import re
from collections.abc import Iterator

from citriage.ecosystems.go import manifests as go
from citriage.ecosystems.java import manifests as java
from citriage.ecosystems.manifests import VERSION, Manifest
from citriage.ecosystems.node import manifests as node
from citriage.ecosystems.python import manifests as python
from citriage.ecosystems.rust import manifests as rust
from citriage.gate.edits import Edit
from citriage.gate.model import Finding
from citriage.gate.wording import listed

MANIFESTS = (*python.MANIFESTS, *node.MANIFESTS, *rust.MANIFESTS, *go.MANIFESTS, *java.MANIFESTS)

_ADVICE = "Change only the names and versions of dependencies, and let the package manager write the lock."
_LOCK_SOURCE = re.compile(
    r"""\b(?:resolved|resolution|tarball|url|registry|source|git|repo|path|directory|editable|file)"?"""
    r"""\s*[:= ]\s*"([^"\n]+)"|\b(?:tarball|repo|directory): ([^\s,}]+)|"[^"\n]+@((?:\w+:|\.)[^"\n]+)","""
)
_REGISTRY_SHAPE = re.compile(r"^(registry|sparse)\+|/simple/?$|/-/[^/]+\.tgz|/packages/\w\w/\w\w/")
_NO_SOURCE = re.compile(
    r"@(npm|workspace|patch|virtual):|^(workspace|npm):|^\.$|^[^/:]+\.(whl|gz|zip|bz2|egg)$"
)
_NPM_TARBALL = re.compile(
    r'node_modules/((?:@[^/"]+/)?[^/"]+)": \{\s*"version": "(.*?)",\s*"resolved": "(.*?/-/.*?)"'
)


def beyond_dependencies(edit: Edit) -> Iterator[Finding]:
    old, new = (content.decode("utf-8-sig", errors="replace") for content in (edit.old, edit.new))
    manifest = next(
        (each for each in MANIFESTS if re.search(f"({each.name})$", edit.path, re.IGNORECASE)), None
    )
    if not new and manifest is None:
        reasons = ["is deleted, which unpins every package"]
    else:
        reasons = [*(_in_manifest(manifest, old, new) if manifest else _in_lock(old, new))]
    return (Finding(rule="dependency", file=edit.path, description=each, advice=_ADVICE) for each in reasons)


def _in_manifest(manifest: Manifest, old: str, new: str) -> Iterator[str]:
    try:
        before, after = manifest.divide(old), manifest.divide(new)
    except (ValueError, RecursionError) as error:
        yield f"cannot be read before or after the patch: {error}"
        return
    keys = before.rest | after.rest
    if changed := [key for key in keys if before.rest.get(key, ...) != after.rest.get(key, ...)]:
        yield f"changes more than dependency entries: {listed(changed)}"
    if sources := sorted(after.sources - before.sources):
        yield f"names a new source of packages, or an option: {listed(sources)}"


def _in_lock(old: str, new: str) -> Iterator[str]:
    known = {_origin(source) for source in _sources(old)}
    # A lock that held no package yet must come to name a registry.
    first = not any(map(_REGISTRY_SHAPE.search, _sources(old))) and "integrity" not in old
    fresh = {_origin(each) for each in _sources(new) if not (first and _REGISTRY_SHAPE.search(each))} - known
    if fresh:
        yield f"names a new source of packages: {listed(sorted(fresh))}"
    for name, version, address in sorted({*_NPM_TARBALL.findall(new)} - {*_NPM_TARBALL.findall(old)}):
        if not address.endswith(f"{name}/-/{name.rpartition('/')[2]}-{version}.tgz"):
            yield f"resolves {name} {version} to another package's archive"


def _sources(lock: str) -> list[str]:
    found = ("".join(groups) for groups in _LOCK_SOURCE.findall(lock))
    # The address of a package's sponsors is no source.
    funding = {*re.findall(r'"url": "(https://[^"]+)"', lock)}
    return [
        each
        for each in found
        if each not in funding and not _NO_SOURCE.search(each) and not VERSION.fullmatch(each)
    ]


def _origin(source: str) -> str:
    """A registry as a whole; anything else by its full address."""
    host = re.match(r"[\w+]+://[^/]+", source)
    return host[0] if host and _REGISTRY_SHAPE.search(source) else source
