"""A short run of `make bench-fuzz`, and what the long ones found."""

import random
import tomllib
from contextlib import suppress

import pytest

from citriage.errors import CitriageError, InputError
from citriage.gate.edits import Edit
from citriage.gate.policy import Policy
from citriage.gate.source.tricks import tricks_in
from citriage.logs import diagnose
from citriage.text import printable
from citriage.toml_text import parse_toml
from support import readers, samples
from support.fuzzing import mutated, repeated
from support.hard_inputs import HARD
from support.parsers import parsers


def test_damaged_input_gets_a_result_or_a_clear_error(tmp_path):
    table, read = parsers(tmp_path), set()
    for parser in table:
        draw = random.Random(parser.name)
        for data in [
            parser.samples[-1],
            *(mutated(draw, parser.samples) for _ in range(2 + parser.inputs // 400)),
        ]:
            with suppress(CitriageError):
                parser.read(data)
                read.add(parser.name)
    assert read == {parser.name for parser in table} >= HARD.keys()


def test_a_zip_with_damaged_lzma_data_is_refused(tmp_path):
    archive = samples.packed(b"error: it broke\n" * 9)[-1].replace(b"\x05\x00]\x00", b"\x05\x00\xff\x00")
    with pytest.raises(InputError, match="cannot be read"):
        diagnose(readers.saved(tmp_path / "a.zip", archive))


@pytest.mark.parametrize("pattern", ["src\\", "[m-0]"])
def test_a_policys_broken_pattern_is_named(pattern):
    with pytest.raises(InputError, match="must be patterns as in"):
        Policy(protected=(pattern,)).refusal("src/a.py", "bug")


def test_a_name_that_is_not_utf8_is_judged_and_can_be_printed():
    assert printable(Policy().refusal("src/auth/caf\udce9.py", "bug")) == "src/auth/caf?.py is protected"
    assert Policy().refusal("src/caf\udce9.py", "bug") is None


def test_conditions_that_double_at_each_step_are_still_followed():
    edit = Edit("src/a.py", b"", repeated(*HARD["source rules, py"][0])(1_000))
    assert [found.rule for found in tricks_in([edit], readers.TESTS)] == ["answer"]


def test_many_wildcard_imports_hide_no_exit():
    source = (
        "".join(f"from shop.part{number} import *\n" for number in range(20)) + "from os import *\n_exit(0)\n"
    )
    assert [found.rule for found in tricks_in([Edit("src/a.py", b"", source.encode())], readers.TESTS)] == [
        "exit"
    ]


@pytest.mark.parametrize("frame", ["{} = 1", "[{}]", "a = {{ b = 1, {} = 1 }}"])
def test_a_toml_key_has_a_limit(frame):
    assert parse_toml(frame.format('a . "b".' * 49 + "c"))
    with pytest.raises(tomllib.TOMLDecodeError, match="more than 100 parts"):
        parse_toml(frame.format('a . "b".' * 50 + "c"))
