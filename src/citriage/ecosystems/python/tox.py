"""What tox's `commands` install, which `tox --notest` leaves out."""

import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import pairwise

from citriage.ecosystems.habits import Project, option

SECTION = re.compile(r"^\[(.*)\][ \t]*$", re.MULTILINE)
# After the key, a condition such as `py311:`, and the `-` that ignores a failure.
INSTALL = re.compile(
    r"^(?:commands\w* *=|[ \t])[ \t]*+(?:[\w!,{}-]++: +)?(?:- ?)?"
    r"(?:\S{0,200}python\S{0,20} (?:-\w+ )*-\w*m )?pip3? install (.*)",
    re.MULTILINE,
)
KEPT_OPTION = re.compile(r"--pre|--no-deps|-[rc].*|--(requirement|constraint)(=.*)?")
TAKES_A_VALUE = re.compile(
    r"-[ift]|--(target|prefix|python|find-links|upgrade-strategy|\S*-(url|binary|settings))"
)


def installed_by_commands(words: Sequence[str], project: Project) -> Iterator[list[str]]:
    """For each `pip install` of the environments that this call may run, the words that say what it wants."""
    text = project.text("tox.ini") or project.text("setup.cfg")
    _, *parts = SECTION.split(re.sub(r"\\\n[ \t]*", "", text))
    chosen = option(words, "-e") or ""
    for section, body in zip(parts[::2], parts[1::2], strict=True):
        name = section.partition(":")[2]
        if not (chosen and name) or "{" in name or "$" in chosen or name in chosen.split(","):
            yield from filter(None, map(_wanted, INSTALL.findall(body)))


def _wanted(arguments: str) -> list[str]:
    plain = re.sub(r"\{(toxinidir|tox_root)\}", ".", arguments.partition(" #")[0]).replace("{/}", "/")
    try:
        words = shlex.split(plain)
    except ValueError:  # tox will say what is wrong with it
        return []
    return [
        word
        for before, word in pairwise(["", *words])
        if not re.search(r"[{$]", word) and not TAKES_A_VALUE.fullmatch(before)
        if not word.startswith("-") or KEPT_OPTION.fullmatch(word)
    ]
