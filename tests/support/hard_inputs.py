"""Input that once took a parser quadratic time or worse: a start, a piece to repeat, and an end.

In the piece, `§` counts up, and `¶` is one more.
"""

EXIT = "##[error]Process completed with exit code 1.\n"
LONG_KEY = ("", "a.", "b = 1")
HARD = {
    "logs": [(f"##[group]Run a\n{EXIT}##[group]Run a/", "@", " b\n##[error]x\n")],
    "source rules, py": [
        ("def f(a):\n  c0 = a == 7\n", "  c¶ = c§ and c§\n", "  if c40: return 42\n"),
        ("def f(a):\n  if a in (", "§, ", "): return 42"),
        ("x = [", "'test', ", "]"),
        ("import sys\n", "def f§():\n  sys.exit(0)\n", ""),
        ("", "from a§ import *\nb§\n", ""),
    ],
    "source rules, js": [
        ("function f() { if ", "(n", ""),
        ("function", "\x1b[31m", "f(a) {\n  return a;\n}"),
    ],
    "source rules, rs": [("", "#[test]\n", "fn f() {}")],
    "manifests and locks": [
        ("", 'node_modules/a": {"version": "1", "resolved": "', ""),
        ('"', "a@b:", ""),
        ('resolved "x-', "1.", '/"'),
        LONG_KEY,
    ],
    "diagnostics": [("", f"::error {'file=a,line=1,' * 70}\n", "")],
    **{name: [LONG_KEY] for name in ("citriage.toml", "operator's file", "plan files", "requirements")},
}
