"""Patches as people and their tools really save them."""

import codecs
import os
import re
from collections.abc import Container

from citriage.errors import InputError

MAX_PATCH_BYTES = 64 * 2**20
FILE_START = re.compile(rb"^(?=diff --git )", re.MULTILINE)
NAMES = re.compile(rb'^--- "?([^\t\r\n"]++).*\n\+\+\+ "?([^\t\r\n"]+)', re.MULTILINE)


class PatchError(InputError):
    """The patch is not one, or does not fit the commit."""


def readings(patch: bytes) -> list[bytes]:
    """Without what an editor may have done in saving it; the likelier reading first."""
    if len(patch) > MAX_PATCH_BYTES:
        raise PatchError(f"the patch is larger than {MAX_PATCH_BYTES // 2**20} MiB")
    whole = patch.removeprefix(codecs.BOM_UTF8).removesuffix(b"\n") + b"\n"
    if not whole.strip():
        raise PatchError("the patch is empty")
    # git ends no header with CRLF. Where one does, the files that it changes may or may not have them.
    was_converted = re.search(rb"^(diff |@@ |\+\+\+ ).*\r$", whole, re.MULTILINE)
    return [whole.replace(b"\r\n", b"\n"), whole] if was_converted else [whole]


def options_for(patch: bytes, paths: Container[str]) -> list[str]:
    """For `git apply`, on a commit with these paths."""
    no_context = [] if b"\n " in patch else ["--unidiff-zero"]
    return ["--whitespace=nowarn", *no_context, *([] if _has_prefixes(patch, paths) else ["-p0"])]


def _has_prefixes(patch: bytes, paths: Container[str]) -> bool:
    """As `a/` and `b/` are, or the two folders of `diff -r`."""
    if header := re.search(rb"^diff --git (.+?)\r?$", patch, re.MULTILINE):
        half = len(header[1]) // 2
        if header[1][:half] == header[1][half + 1 :]:
            return False
    pairs = [(os.fsdecode(old), os.fsdecode(new)) for old, new in NAMES.findall(patch)]
    if all(old.startswith(("a/", "/dev/null")) and new.startswith(("b/", "/dev/null")) for old, new in pairs):
        return True
    changed = [pair for pair in pairs if pair[0] != "/dev/null"]
    return bool(changed) and not any(name in paths for pair in changed for name in pair)


def is_utf8(content: bytes) -> bool:
    return content.decode(errors="ignore").encode() == content


def as_text(plain: bytes, binary: bytes) -> str:
    """From two forms of one patch: the binary one for each file that is not UTF-8."""
    pairs = zip(FILE_START.split(plain), FILE_START.split(binary), strict=True)
    return b"".join(text if is_utf8(text) else encoded for text, encoded in pairs).decode()
