"""Sees through what only starts other commands: wrappers, shell scripts and make."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from citriage.ecosystems.habits import Project, operands, option, quote
from citriage.recipe.ecosystems import ECOSYSTEMS
from citriage.recipe.shell import Words, program_of

Rules = dict[str, tuple[list[str], str]]
"""What each target depends on, and its commands."""
WRAPPERS = ("env", "time", "timeout", "nice", "nohup", "exec", "xargs", "xvfb-run", "cross-env", "sudo")
BUILD_WRAPPERS = ("mvnw", "gradlew")
WRAPPER_VALUED = "-u -n -s -k -I -P"
MAKE_VALUED = ("-C", "-f", "-j", "--directory", "--file")
MAKE_VARIABLE = re.compile(r"^(?:export +)?(\w+)[ \t]*[:?]{0,2}=[ \t]*(.*)$", re.MULTILINE)
MAKE_RULE = re.compile(
    r"^([\w./-][^:=\n]*+)::?(?!=)([^\n#]*+).*+\n((?:(?:[ \t#].*|if.*|else|endif)?\n)*+)", re.MULTILINE
)


def started_by(words: Words, project: Project) -> str | None:
    """The script that this command hands over to, where the repository shows it."""
    program = program_of(words[0])
    if program in WRAPPERS:
        return " ".join(map(as_setting_or_word, unwrapped(words[1:]))) or None
    if program in ("bash", "sh", "source", "."):
        script = operands(words[1:], "-o -eo -euo")
        return (script[0] if "-c" in words else project.text(script[0]) or None) if script else None
    if "/" in words[0] and is_shell_script(project, words[0]) and program not in BUILD_WRAPPERS:
        return project.text(words[0])
    if program in ("make", "just"):
        return recipe_text(words, project)
    return next(
        (text for habits in ECOSYSTEMS if (text := habits.expand((program, *words[1:]), project))), None
    )


def launcher_of(words: Words, started: Sequence[Words]) -> Words:
    """The words before the one command that a Python launcher starts in an environment of its choosing."""
    if (
        started
        and started[0][1:] == words[len(words) - len(started[0]) + 1 :]
        and re.fullmatch(r"python|uvx?|poetry|pdm|pipenv|pipx|hatch", program_of(words[0]))
    ):
        return words[: len(words) - len(started[0])]
    return ()


def folder_of(words: Words, project: Project) -> Project:
    """Where the commands that this one starts run."""
    return project.at(option(words, "-C", "--directory", "--prefix", "--dir", "--cwd") or ".")


def unwrapped(words: Sequence[str]) -> Sequence[str]:
    rest = operands(words, WRAPPER_VALUED)
    return rest[1:] if rest and re.fullmatch(r"\d+[smh]?", rest[0]) else rest


def as_setting_or_word(word: str) -> str:
    """The shell takes `A="b c"` for a setting, but not `"A=b c"`."""
    found = re.fullmatch(r"(\w+=)(.+)", word)
    return found[1] + quote(found[2]) if found else quote(word)


def is_shell_script(project: Project, path: str) -> bool:
    return project.has(path) and (path.endswith(".sh") or bool(re.match(r"#!.*sh\b", project.text(path))))


def recipe_text(words: Words, project: Project) -> str | None:
    """The commands of the targets that `make` or `just` is asked for, after those that they depend on."""
    folder = folder_of(words, project)
    usual = ("Makefile", "makefile", "GNUmakefile") if "make" in words[0] else ("justfile", "Justfile")
    text = folder.text(option(words, "-f", "--file") or next(filter(folder.has, usual), usual[0]))
    rules, variables = read_makefile(text)
    named = [word for before, word in pairwise(words) if before not in MAKE_VALUED]
    targets = [word for word in named if word in rules]
    if not any(re.fullmatch(r"[^-=][^=]*", word) for word in named):
        targets = list(rules)[:1]
    lines = [
        line.strip().lstrip("@+-")
        for body in bodies(targets, rules)
        for line in body.splitlines()
        if line[:1].isspace()
    ]
    # make gives each line a shell of its own.
    apart = "make" in words[0] and ".ONESHELL" not in text
    script = "\n".join(
        f"( {line}\n)" if apart and re.search(r"^[^#]*\bcd ", line) else line for line in lines
    )
    return with_variables(script, variables).strip() or None


@lru_cache(maxsize=16)
def read_makefile(text: str) -> tuple[Rules, dict[str, str]]:
    text = text.replace("\\\n", " ") + "\n"
    rules = {
        name: (needs.split(), body)
        for names, needs, body in MAKE_RULE.findall(text)
        for name in names.split()
        if not name.isupper()
    }
    return rules, dict(MAKE_VARIABLE.findall(text))


def bodies(targets: list[str], rules: Rules) -> list[str]:
    found: dict[str, str] = {}
    waiting = list(targets)
    while waiting:
        if (target := waiting.pop()) in rules and target not in found:
            needs, found[target] = rules[target]
            waiting += needs
    return list(reversed(found.values()))


def with_variables(text: str, variables: dict[str, str]) -> str:
    known = variables | {"MAKE": "make"}
    for _ in range(2):  # a variable is often made of one other
        text = re.sub(r"(?<!\$)\$[({](\w+)[)}]", lambda name: known.get(name[1], f"${name[1]}")[:200], text)
    text = re.sub(r"\$\((info|warning|error|call|if|eval) .*", "", text).replace("$(shell ", "$(")
    return text.replace("$$", "$")
