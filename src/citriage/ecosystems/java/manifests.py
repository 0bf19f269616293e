"""The dependency entries of Maven's and Gradle's manifests."""

import re
from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from citriage.ecosystems.manifests import Manifest, Parts, divide_tree, other_lines
from citriage.toml_text import parse_toml

_ENTRIES = re.compile(
    r"project/(profiles/profile/)?(dependencyManagement/)?dependencies\b|project/parent/version"
)
_GRADLE_ENTRY = re.compile(
    r"""\w*([iI]mplementation|[aA]pi|[cC]ompileOnly|[rR]untimeOnly)[ (]+(platform\()?"""
    r"""(["'][\w.-]+:[\w.-]+(:([\w.+-]+|\$\w+))?["']|libs\.[\w.]+)\)*"""
)


def _pom(text: str) -> Parts:
    try:
        values = [*_values(fromstring(text))] if text else []
    except ParseError as error:
        raise ValueError(str(error)) from error
    # A property is an entry too, if only entries use it, and as a version.
    uses = [(path, name) for path, value in values for name in re.findall(r"\$\{(.*?)\}", value)]
    versions = {name for path, name in uses if path.endswith("/version") and _ENTRIES.match(path)}
    versions -= {name for path, name in uses if not _ENTRIES.match(path)}
    rest = defaultdict(list)
    for path, value in values:
        if not _ENTRIES.match(path) and path.removeprefix("project/properties/") not in versions:
            rest[path].append(value)
    return Parts({**rest}, {value for path, value in values if path.endswith("/systemPath")})


def _values(element: Element, above: str = "") -> Iterator[tuple[str, str]]:
    path = above + element.tag.rpartition("}")[2]
    if not len(element):
        yield path, " ".join([element.text or "", *element.attrib.values()]).strip()
    for child in element:
        yield from _values(child, f"{path}/")


def _catalog(text: str) -> Parts:
    return divide_tree(parse_toml(text), ("versions", "libraries", "bundles"), lambda *_: False)


MANIFESTS = (
    Manifest(r"pom\.xml", _pom),
    Manifest(r"build\.gradle(\.kts)?", lambda text: Parts(other_lines(text, _GRADLE_ENTRY), set())),
    Manifest(r"libs\.versions\.toml", _catalog),
)
