"""What tox's `commands` install, which `tox --notest` leaves out."""

import configparser
import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import pairwise

from citriage.ecosystems.habits import Project, option

# After a condition such as `py311:`, and the `-` that ignores a failure.
INSTALL = re.compile(
    r"^(?:[\w!,{}-]++: +)?(?:- ?)?(?:\S{0,200}python\S{0,20} (?:-\w+ )*-\w*m )?pip3? install (.*)",
    re.MULTILINE,
)
KEPT_OPTION = re.compile(r"--pre|--no-deps|-[rc].*|--(requirement|constraint)(=.*)?")
TAKES_A_VALUE = re.compile(
    r"-[ift]|--(target|prefix|python|find-links|upgrade-strategy|\S*-(url|binary|settings))"
)


def installed_by_commands(words: Sequence[str], project: Project) -> Iterator[list[str]]:
    """For each `pip install` of the environments that this call may run, the words that say what it wants."""
    settings = configparser.ConfigParser(interpolation=None)
    try:
        settings.read_file((project.text("tox.ini") or project.text("setup.cfg")).splitlines())
    except configparser.Error:  # tox will say what is wrong with it
        return
    chosen = option(words, "-e") or ""
    for section in settings.sections():
        name = section.partition(":")[2]
        if not (chosen and name) or "{" in name or "$" in chosen or name in chosen.split(","):
            commands = "\n".join(
                text for key, text in settings[section].items() if key.startswith("commands")
            )
            yield from filter(None, map(_wanted, INSTALL.findall(commands.replace("\\\n", ""))))


def _wanted(arguments: str) -> list[str]:
    plain = re.sub(r"\{(toxinidir|tox_root)\}", ".", arguments.partition(" #")[0]).replace("{/}", "/")
    try:
        words = shlex.split(plain)
    except ValueError:
        return []
    return [
        word
        for before, word in pairwise(["", *words])
        if not re.search(r"[{$]", word) and not TAKES_A_VALUE.fullmatch(before)
        if not word.startswith("-") or KEPT_OPTION.fullmatch(word)
    ]
