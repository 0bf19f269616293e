"""A dependency fix changes versions and names, never scripts, settings or where packages come from."""

import posixpath
import re
from collections.abc import Collection, Iterator

from citriage.ecosystems.go import manifests as go
from citriage.ecosystems.java import manifests as java
from citriage.ecosystems.manifests import VERSION, Manifest
from citriage.ecosystems.node import manifests as node
from citriage.ecosystems.python import manifests as python
from citriage.ecosystems.rust import manifests as rust
from citriage.gate import paths
from citriage.gate.edits import Edit
from citriage.gate.model import Finding
from citriage.gate.wording import listed
from citriage.workspace.repository import Repository

MANIFESTS = (*python.MANIFESTS, *node.MANIFESTS, *rust.MANIFESTS, *go.MANIFESTS, *java.MANIFESTS)

_ADVICE = "Change only the names and versions of dependencies, and let the package manager write the lock."
_LOCK_SOURCE = re.compile(
    r"""\b(?:resolved|resolution|tarball|url|registry|source|git|repo|path|directory|editable|file)"?"""
    r"""\s*[:= ]\s*"([^"\n]+)"|\b(?:tarball|repo|directory): ([^\s,}]+)|"[^"\n]{1,214}@((?:\w+:|\.)[^"\n]++)","""
)
_REGISTRY_SHAPE = re.compile(r"^(registry|sparse)\+|/simple/?$|/-/[^/]+\.tgz|/packages/\w\w/\w\w/")
_NO_SOURCE = re.compile(
    r"@(npm|workspace|patch|virtual):|^(workspace|npm):|^\.$|^[^/:]+\.(whl|gz|zip|bz2|egg)$"
)
_NPM_TARBALL = re.compile(
    r'node_modules/((?:@[^/"]+/)?[^/"]+)": \{\s*"version": "([^"]*)",\s*"resolved": "(?=[^"]*/-/)([^"]*)"'
)


def declarations(repository: Repository, base: str) -> set[str]:
    """The folders of the manifests and the places that they name. A stale lock may catch up with these."""
    manifests = repository.read_many(base, filter(paths.is_manifest, repository.files(base)))
    words = (
        word
        for text in manifests.values()
        for word in re.findall(r"[^\s\"',]{1,500}", text.decode(errors="replace"))
    )
    return {_bare(word) for word in words if re.search("/|file:", word)} | {
        *map(posixpath.dirname, manifests)
    }


def beyond_dependencies(edit: Edit, declared: Collection[str] = ()) -> Iterator[Finding]:
    old, new = (content.decode("utf-8-sig", errors="replace") for content in (edit.old, edit.new))
    manifest = next(
        (each for each in MANIFESTS if re.search(f"({each.name})$", edit.path, re.IGNORECASE)), None
    )
    if not new and manifest is None:
        reasons = ["is deleted, which unpins every package"]
    else:
        reasons = [*(_in_manifest(manifest, old, new) if manifest else _in_lock(old, new, declared))]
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
    known = {*map(_any_version, before.sources)}
    if sources := sorted(source for source in after.sources if _any_version(source) not in known):
        yield f"names a new source of packages, or an option: {listed(sources)}"


def _in_lock(old: str, new: str, declared: Collection[str]) -> Iterator[str]:
    known = {_origin(source) for source in _sources(old)}
    # A lock that held no package yet must come to name a registry.
    first = not any(map(_REGISTRY_SHAPE.search, _sources(old))) and "integrity" not in old
    sources = (each for each in _sources(new) if not (first and _REGISTRY_SHAPE.search(each)))
    if fresh := {_origin(each) for each in sources if _bare(each) not in declared} - known:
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
    """A registry as a whole; anything else, such as one repository on a host of many, by its address."""
    host = re.match(r"[\w+]+://[^/]+", source)
    return host[0] if host and not re.search(r"git|bitbucket", host[0]) else _any_version(source)


def _any_version(source: str) -> str:
    """`wheels/six-1.0.whl` and `wheels/six-1.1.whl` come from one place."""
    return re.sub(r"(?<=[-#=v])\d++(\.\d++)++(?![\d.]*[:/])|(?<=[@#])[0-9a-f]{40}", "VERSION", source)


def _bare(source: str) -> str:
    """As both a manifest and a lock write it."""
    return re.sub(r"^(.*?\b(file|link):|git\+)?(\.\.?/)*|[#?].*", "", _any_version(source))
