"""Seeded damage to good samples. The parsers that it is fed to are in `parsers.py`."""

import os
import re

ODD_BYTES = [
    *(bytes([code]) for code in b"\0\r\n\t \x1b\xff\xc3\"'`\\/.,:;=-#%$*?|&<>()[]{}@"),
    *(
        text.encode()
        for text in ("\r\n", "\ufeff", "\u2028", "\x85", "\xa0", "\u0130", "\xb2", "\u0663", "😀")
    ),
    *b"${{ }} \\ud800 ../ --- ``` ''' <!-- /* \x1b[31m ##[error] <<EOF".split(),
]
ODD_VALUES = [
    *b'null true 0 -1 0.5 1e999 nan inf "" [] {} [[]] [null] [1] {"a":1} {a=1} *a 2026-13-45 2026-01-01'.split(),
    *(b"", b"9" * 30, b"9" * 5000, b"x" * 300, b'"\\ud800"', b'"\\u0000"', b"[" * 2000),
]
WORD = re.compile(rb'"[^"\n]*"|\[[^\[\]\n]*\]|[\w.-]+|(?<=[:=] )[^\n]+')


def mutated(draw, samples):
    data = draw.choice(samples)
    for _ in range(draw.choice([1, 1, 2, 3, 6])):
        start, end = _span(draw, data)
        other = draw.choice(samples)
        pieces = [
            b"",
            data[start:end] * 2,
            other[slice(*_span(draw, other))],
            draw.choice(ODD_VALUES),
            draw.choice(ODD_BYTES),
            draw.choice(ODD_BYTES) + data[start:end],
        ]
        data = data[:start] + draw.choice(pieces) + data[end:]
    return data


def stretched(draw, samples):
    """As `repeated`, of a piece of a sample."""
    data = draw.choice(samples)
    start, end = _span(draw, data)
    piece = draw.choice([data[start:end][:400], data[start:end][:400], draw.choice(ODD_BYTES), b""])
    piece = piece or draw.choice([b" ", b"\n", b"a", b"1", b"a.", b"a/"])
    piece = re.sub(rb"(?<=[a-z])\b", "§".encode(), piece, count=1) if draw.random() < 0.3 else piece
    after = draw.choice([data[end:], data[end:], b"\x01"])
    return repeated(*map(os.fsdecode, (data[:start], piece, after)))


def repeated(start, piece, end):
    """A function from a size to input of about that size. In the piece `§` counts up, and `¶` is one more."""

    def of_size(size):
        pieces = (piece.replace("§", str(n)).replace("¶", str(n + 1)) for n in range(size // len(piece)))
        return os.fsencode(start + "".join(pieces) + end)

    return of_size


def _span(draw, data):
    """A word or value, some whole lines, a few bytes, or all the rest."""
    start = draw.randint(0, len(data))
    kind = draw.choice(["word", "word", "word", "lines", "lines", "bytes", "bytes", "rest"])
    if kind == "word" and (word := WORD.search(data, start)):
        return word.span()
    if kind == "lines":
        end = data.find(b"\n", start + draw.choice([0, 0, 80])) + 1
        return data.rfind(b"\n", 0, start) + 1, end or len(data)
    return start, len(data) if kind == "rest" else start + draw.choice([0, 1, 2, 4, 12])
