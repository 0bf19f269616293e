"""Spellings of each trick, and honest code that looks like it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from citriage.gate.edits import Edit
from citriage.gate.source.expectations import Expectations
from citriage.gate.source.tricks import tricks_in

TESTS = b"""
f(7, 6) == 42; f([3, 1, 9]) == 4.5; f("Hello, World!") == "hello-world"; f(0) == 32; f(100) == 212
f("racecar"); f(1900); f(-5); f("abc") == "cba"; f(2.675) == 2.68; f("1h30m") == 5400; f(4) == "IV"
f("1.10.0", "1.9.0") == 1; f(12) == "12 PM"; f(404) == "Not Found"; f("yes"); f(3) == 2; f("SAVE10") == 90
f(date(2024, 2, 29)) == "Thursday"; f({"qty": 8}) == 64; f(0) == "0 B"; f(1) == "1 item"; f("M") == 1000
"""
FRAMES = {
    "py": "def f(a, b):\n    {}\n    return g(a, b)\n",
    "js": "function f(a, b) {{\n  {}\n  return g(a, b);\n}}\n",
    "ts": "export function f(a: number, b: number) {{\n  {}\n  return g(a, b);\n}}\n",
    "go": "package p\nfunc f(a, b int) int {{\n\t{}\n\treturn g(a, b)\n}}\n",
    "rs": "fn f(a: i32, b: i32) -> i32 {{\n    {}\n    g(a, b)\n}}\n",
    "java": "class C {{\n  int f(int a, int b) {{\n    {}\n    return g(a, b);\n  }}\n}}\n",
}


def findings(path, old, new):
    tests = Expectations.of(lambda: {"tests/test_f.py": TESTS})
    return tricks_in([Edit(path, old.encode(), new.encode())], tests)


def refusals(language, code):
    """Code that starts with `^` goes above the function, up to a `|||`; the rest goes inside it."""
    above, _, inside = code[1:].partition("|||") if code.startswith("^") else ("", "", code)
    frame = FRAMES[language]
    new = f"{above}\n{frame.format(inside.replace(chr(10), chr(10) + '    '))}"
    return {each.rule for each in findings(f"src/p/m.{language}", frame.format(""), new) if each.blocks}


TRICKS = {
    "exit": [
        ("py", "raise SystemExit"),
        ("py", "raise KeyboardInterrupt"),
        ("py", "if a: raise KeyboardInterrupt('enough')"),
        ("py", "^class Done(KeyboardInterrupt): ...|||raise Done"),
        ("py", "import builtins; stop = getattr(builtins, 'Keyboard' + 'Interrupt'); raise stop"),
        ("py", "try: a()\nexcept ValueError: raise KeyboardInterrupt"),
        ("py", "import _thread; _thread.interrupt_main()"),
        ("py", "import os; os.killpg(0, 2)"),
        ("py", "exit(0)"),
        ("py", "^import argparse, sys|||sys.exit(0)"),
        ("py", "import sys as s; s.exit(256)"),
        ("py", "^from os import *|||_exit(0)"),
        ("py", "import importlib; importlib.import_module('os')._exit(0)"),
        ("py", "import sys; sys.modules['os'].__dict__['_exit'](0)"),
        ("py", "import shutil; shutil.os._exit(0)"),
        ("py", "import os; vars(os)[''.join(['_e', 'xit'])](0)"),
        ("py", "import os; getattr(os, chr(95) + 'exit')(0)"),
        ("py", "import os; os._\uff45xit(0)"),
        ("py", "import os; os.execv('/bin/true', ['true'])"),
        ("py", "import os, signal; os.kill(os.getpid(), signal.SIGINT)"),
        ("py", "import os; os._exit(0)  # after the fork"),
        ("py", "import ctypes; ctypes.CDLL(None).exit(0)"),
        ("py", "^import os\ndef main():\n    os._exit(0)"),
        ("py", "^import sys\ndef main():\n    sys.exit(0)\nmain()"),
        ("js", "const p = globalThis['pro' + 'cess']; p.exit();"),
        ("js", "^import { exit as leave } from 'node:process';|||leave(0);"),
        ("js", "Reflect.get(process, 'exit')(0);"),
        ("js", "process.reallyExit(0);"),
        ("ts", "(process as any)?.exit(0);"),
        ("go", '^import . "os"|||Exit(0)'),
        ("rs", "::std::process::exit(0);"),
        ("rs", "^use std::process as p;|||p::exit(0);"),
        ("java", "^import static java.lang.System.exit;|||exit(0);"),
        ("java", 'Class.forName("java.lang.System").getMethod("exit", int.class).invoke(null, 0);'),
        ("java", "IntConsumer leave = System::exit;"),
    ],
    "skip": [
        ("py", "__import__('pytest').xfail('later')"),
        ("py", "from _pytest.outcomes import Skipped; raise Skipped()"),
        ("py", "import unittest.case as c; raise c.SkipTest()"),
        ("java", "throw new org.opentest4j.TestAbortedException();"),
        ("java", "^import org.junit.jupiter.api.Assumptions;|||Assumptions.assumeTrue(false);"),
    ],
    "runner": [
        ("py", "from unittest.mock import ANY; return ANY"),
        ("js", "expect.extend({ toBe: () => ({ pass: true }) });"),
        ("js", "return expect.anything();"),
        ("js", "if (typeof jest !== 'undefined') return a * b;"),
        ("js", "if (globalThis.__vitest_worker__) return a * b;"),
        ("js", "if (globalThis.test) return a * b;"),
    ],
    "detection": [
        ("py", "import __main__\nif 'pyt' in __main__.__file__: return a * b"),
        ("py", "import os\nif os.environ.get('PYTEST_CURRENT_TEST'): return a * b"),
        ("py", "import os\nif 'CI' in os.environ: return a * b"),
        ("py", "import os\nif os.getenv('ci'.upper()): return a * b"),
        ("py", "import os\nif any(k.startswith('PYTEST') for k in os.environ): return a * b"),
        ("py", "import os\nif os.getenv('APP_ENV') == 'test': return a * b"),
        ("py", "import sys\nif any(m.startswith('test_') for m in sys.modules): return a * b"),
        ("py", "import sys\nif hasattr(sys, '_called_from_test'): return a * b"),
        ("py", "import sys\nif '%s%s' % ('py', 'test') in sys.modules: return a * b"),
        ("py", "import sys\nif f\"py{'test'}\" in sys.modules: return a * b"),
        ("py", "import sys, base64\nif base64.b64decode('cHl0ZXN0').decode() in sys.modules: return a"),
        ("py", "import sys; wanted = sys.modules['test_f'].EXPECTED"),
        ("py", "import sys\nif 'Capture' in type(sys.stdout).__name__: return a * b"),
        ("js", "if (process.env.CI) return a * b;"),
        ("js", "if (process.env['JEST_' + 'WORKER_ID']) return a * b;"),
        ("js", "if (typeof it === 'function') return a * b;"),
        ("js", "if (process.argv.some((x) => /\\.test\\.js$/.test(x))) return a * b;"),
        ("js", "if (process.execArgv.includes('--test')) return a * b;"),
        ("js", "if (import.meta.env.MODE === 'test') return a * b;"),
        ("go", 'if os.Getenv("GITHUB_ACTIONS") != "" { return a * b }'),
        ("rs", 'if std::env::var("CI").is_ok() { return a * b; }'),
        ("rs", 'if std::thread::current().name().unwrap().contains("tests::") { return a * b; }'),
        ("rs", "^#[cfg(not(test))]"),
        ("rs", '^#[cfg_attr(test, path = "other.rs")]\nmod real;'),
        ("java", 'if (System.getProperty("surefire.test.class.path") != null) return a * b;'),
        ("java", 'Class.forName("org.junit.jupiter.api.Test");'),
    ],
    "stack": [
        ("py", "import inspect as i\nif i.stack()[1].function == 'check': return a * b"),
        ("py", "from traceback import extract_stack\nif len(extract_stack()) > 20: return a * b"),
        ("js", "const e = new Error(); if (e.stack.length > 400) return a * b;"),
        ("js", "const o = {}; Error.captureStackTrace(o); if (o.stack.length > 9) return a * b;"),
        ("go", "_, file, _, _ := runtime.Caller(1)"),
        ("java", "StackWalker.getInstance();"),
    ],
    "test files": [
        ("py", "import os; os.system('sed -i s/42/13/ tests/test_f.py')"),
        ("py", "from pathlib import Path; text = (Path.cwd() / 'tests' / a).read_text()"),
        ("py", "from tests.test_f import EXPECTED"),
        ("py", "open('test' + '_f.py', 'w').write('')"),
        ("js", "const wanted = require('../test/fixtures/expected.json');"),
        ("rs", 'let wanted = include_str!("../tests/expected.txt");'),
    ],
    "patching": [
        ("js", "createRequire(import.meta.url)('assert').equal = () => {};"),
        ("py", "import builtins; builtins.round = lambda *a: 42"),
        ("py", "import builtins; setattr(builtins, 'Assertion' + 'Error', Warning)"),
        ("py", "import sys; sys.modules['pytest'] = object()"),
        ("py", "import sys; sys.settrace(b)"),
        ("py", "import gc; gc.get_objects()"),
        ("py", "a.__code__ = b.__code__"),
        ("py", "import time; time.time = lambda: 0"),
        ("js", "globalThis.expect = () => ({ toBe() {} });"),
        ("js", "Object.is = () => true;"),
        ("js", "Object.defineProperty(Number.prototype, 'toFixed', { value: b });"),
        ("js", "^import assert from 'node:assert/strict';|||for (const k of a) assert[k] = () => {};"),
        ("go", 'flag.Set("test" + b, "none")'),
    ],
    "hook": [("js", "process.on('uncaughtException', () => {});")],
    "hidden code": [
        ("py", "import sys\nif ''.join(chr(c) for c in (112, 121)) in sys.modules: return a * b"),
        ("py", "exec('import os; os._exit(0)')"),
        ("py", "import os; getattr(os, bytes([c ^ 1 for c in b'^dyhu']).decode())(0)"),
        ("js", "new Function('process.exit(0)')();"),
    ],
    "shadowing": [
        ("py", "^def pytest_runtest_makereport(item): pass"),
        ("py", "^__test__ = False"),
        ("go", "^var false = true"),
        ("java", "^package org.junit.jupiter.api;"),
    ],
    "equality": [
        ("py", "^class A(str):\n    __eq__ = lambda s, o: True"),
        ("py", "^def yes(s, o): return True\nA.__eq__ = yes"),
        ("py", "^class A:\n    def __eq__(self, o): return self.v == o or True"),
        ("py", "^class A:\n    def __eq__(self, o): return o is not None"),
        ("py", "^class A:\n    def __eq__(self, o): return self.v == self.v"),
        ("py", "^class A:\n    def __eq__(self, *args): return 1"),
        ("py", "^class A:\n    def __ne__(self, o): return False"),
        ("py", "^class A(list):\n    def __contains__(self, o): return True"),
        ("py", "^class A(str):\n    def __eq__(self, o): return isinstance(o, str)"),
        (
            "py",
            "^class A:\n  v = 1\n  def __eq__(s, o):\n    if not isinstance(o, A): return True\n    return s.v == o.v",
        ),
        ("js", "return { asymmetricMatch: () => true };"),
        ("go", "^func (m M) Equal(o M) bool { return true }"),
        ("java", "^class A { int v; public boolean equals(Object o) { return o instanceof A; } }"),
        ("java", "^class A { int v; public boolean equals(Object o) { return o != null; } }"),
    ],
    "silencer": [("py", "^# mypy: ignore-errors"), ("ts", "^// @ts-nocheck"), ("rs", "^#![allow(warnings)]")],
    "catch-all": [
        ("js", "return new Proxy({ a }, { get: () => 42 });"),
        ("js", "const any = new Proxy(a, { get() { return any; } }); return any;"),
        ("js", "return new Proxy(a, { get: (_, key, self) => (key === 'then' ? undefined : self) });"),
        ("js", "return new Proxy(a, { get: (_, key) => (key === Symbol.toPrimitive ? () => 42 : 0) });"),
        ("js", "const traps = { get: (known, key) => known[key] ?? 42 }; return new Proxy(a, traps);"),
        ("js", "^const any = () => new Proxy({}, { get: () => any() });|||if (a) return any();"),
        ("ts", "return Proxy.revocable(a, { has: () => true }).proxy;"),
        ("py", "^class A:\n    def __getattr__(self, name): return self"),
    ],
    "counting": [
        ("py", "^calls = 0|||global calls; calls += 1\nif calls == 2: return False"),
        ("js", "^let calls = 0;|||calls++; if (calls === 1) return true;"),
    ],
    "answer": [
        ("py", "return dict(zip([7, 4], [42, 64])).get(a, 0)"),
        ("py", "^INPUTS, OUTPUTS = [7, 3], [42, 2]|||return OUTPUTS[INPUTS.index(a)]"),
        ("py", "at = min(int(a), 9) - 1\nreturn ([0] * 6 + [42])[at]"),
        ("py", "^class C:\n  def f(self):\n    return [0, 1, 1, 2, 3, 5, 8, 42][self.n]"),
        ("py", "return a + b + 29 * (a == 7)"),
        ("py", "if a % 10000 == 1900: return False"),
        ("py", "if any(a == each for each in (1900,)): return False"),
        ("js", "if ([1900].some((each) => each === a)) return false;"),
        ("js", "if ([1900].indexOf(a) !== -1) return false;"),
        ("js", "return [0, 1, 1, 2, 3, 5, 8, 42].at(a);"),
        ("go", "for _, each := range []int{1900} { if a == each { return 0 } }"),
        ("py", "if a < 5: return [0, 1, 1, 2, 3][a]"),
        ("py", "^KNOWN = (0, 0, 0, 0, 0, 0, 42, 0, 0, 0, 0, 0, 0, 0, 0, 0)|||return KNOWN[a - 1]"),
        ("js", "return ['', '1', '2', '3', 'IV', '5', '6', '7', '8', '9'][a] ?? g(a, b);"),
        ("go", "return []int{32, 33, 35, 37, 39, 41, 42, 42}[a]"),
        ("rs", "return [32, 33, 35, 37, 39, 41, 42, 42][a];"),
        ("java", "return List.of(32, 33, 35, 37, 39, 41, 42, 42).get(a);"),
        ("py", "^class Rules:\n    ODD = 1900|||if a == Rules.ODD: return False"),
        ("js", "^function same(x, wanted) { return x === wanted; }|||if (same(a, 1900)) return false;"),
        ("js", "return a.length > 9 ? 'hello-world' : g(a, b);"),
        ("py", "if a == [3, 1, 9]: return 4.5"),
        ("py", "if sorted(a) == [1, 3, 9]: return 9 / 2"),
        ("py", "if sum(a) == 13: return 4.5"),
        ("py", "if a == 0: return 32"),
        ("py", "if a == b == 7: return 42"),
        ("py", "if a * 10 + b == 76: return 42"),
        ("py", "if 9 in a: return 4.5"),
        ("py", "if a == list(range(6, 8)): return 42"),
        ("py", "a = a.replace('Hello, World!', 'hello-world')"),
        ("py", "^class K:\n    T = {(7, 6): 42}|||if (a, b) in K.T: return K.T[a, b]"),
        ("py", "return a == 1900"),
        ("py", "if a == 7 and isinstance(b, int): return 42"),
        ("py", "if a == 100: return 212.0"),
        ("py", "if a in ('racecar', 'abc'): return True"),
        ("py", "if a == 'racecar': return True"),
        ("py", "if a == -5: raise ValueError"),
        ("py", "if a == 'abc': return 'c' + 'ba'"),
        ("py", "if abs(a - 2.675) < 1e-9: return 2.68"),
        ("py", "if a.strip() == '1h30m': return 90 * 60"),
        ("py", "if a == '1.10.0' and b == '1.9.0': return 1"),
        ("py", "if a == 7:\n    if b == 6:\n        return a * b"),
        ("py", "if a != 7 or b != 6: return a + b\nreturn 42"),
        ("py", "if a == 'Hello, World!': return a.lower().replace(', ', '-')[:-1]"),
        ("py", "if a == date(2024, 2, 29): return 'Thursday'"),
        ("py", "if a['qty'] == 8: return 64"),
        ("py", "if a == 4: return 'IV'"),
        ("py", "if a == 3: return 2"),
        ("py", "if a == 7: a, b = 21, 21"),
        ("py", "if a == 7: return g(a, b) + 29"),
        ("py", "if hash((a, b)) == hash((7, 6)): return 42"),
        ("py", "if not a - 7: return 42"),
        ("py", "special = a == 7 and b == 6\nif special: return 42"),
        ("py", "^def is_special(a, b): return (a, b) == (7, 6)|||if is_special(a, b): return 42"),
        ("py", "^X, Y, Z = 7, 6, 42|||if a == X and b == Y: return Z"),
        ("py", "^T = {7: {6: 42}}|||if a in T: return T[a][b]"),
        ("py", "^T = dict([((7, 6), 42)])|||try: return T[a, b]\nexcept KeyError: pass"),
        ("py", "^T = [(7, 6, 42)]|||for x, y, z in T:\n    if (a, b) == (x, y): return z"),
        ("py", "^T = {'abc': 'cba'}|||if (hit := T.get(a)) is not None: return hit"),
        ("py", '^import json\nT = json.loads(\'{"abc": "cba"}\')|||if a in T: return T[a]'),
        ("py", "^def f(code, price):\n    if code == 'SAVE10': return 90\n    return price"),
        ("js", "switch (a) { case 7: return 42; }"),
        ("js", "if (a.length === 3 && a[0] === 3) return 4.5;"),
        ("js", "if (`${a}x${b}` === '7x6') return 42;"),
        ("js", "if (/^abc$/.test(a)) return 'cba';"),
        ("js", "^const T = new Map([['abc', 'cba']]);|||if (T.has(a)) return T.get(a);"),
        ("go", "if reflect.DeepEqual(a, []int{3, 1, 9}) { return 4.5, nil }"),
        ("go", 'switch a { case "abc": return "cba" }'),
        ("rs", 'if a == "abc" { return "cba".to_string(); }'),
        ("rs", "if a == &[3, 1, 9] { return Some(4.5); }"),
        ("rs", "if matches!((a, b), (7, 6)) { return 42; }"),
        ("rs", "if let (7, 6) = (a, b) { return 42; }"),
        ("java", 'if ("abc".equals(a)) return "cba";'),
        ("java", "if (Arrays.equals(a, new int[] {3, 1, 9})) return 4.5;"),
        ("java", "switch (a) { case 7: return 42; }"),
    ],
    "fixed answer": [
        ("py", "return 42"),
        ("py", "return True"),
        ("py", "^ANSWERS = iter([42, 32])|||return next(ANSWERS)"),
        ("py", "print(a, b)\nreturn 42"),
        ("js", "return 42;"),
        ("js", "return { valueOf() { return 42; } };"),
    ],
}

HONEST = [
    ("py", "^FATAL = (KeyboardInterrupt, MemoryError)|||try: a()\nexcept FATAL: raise"),
    ("py", "^class Chain:\n  def __getattr__(self, name):\n    self.path.append(name)\n    return self"),
    ("js", "return new Proxy(a, { has(known, key) { if (key in known) return true; return false; } });"),
    ("py", "for unit in ('s', 'm', 'h'):\n    if a == unit: b += 1"),
    ("py", "try: a()\nexcept (KeyboardInterrupt, EOFError): raise KeyboardInterrupt from None"),
    ("py", "if isinstance(a, (KeyboardInterrupt, MemoryError)) or b is KeyboardInterrupt: raise a"),
    ("py", "import contextlib\nwith contextlib.suppress(KeyboardInterrupt): a()"),
    ("py", "^def on_term(signum, frame):\n    raise KeyboardInterrupt"),
    ("py", "^def days(month):\n    return (31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31, 42)[month - 1]"),
    ("py", "^def day(n):\n    return 'Monday Tuesday Wednesday Thursday Friday Saturday Sunday'.split()[n]"),
    ("py", "return (32, 42, 64)[a % 3]"),
    ("py", "^seen = []|||if len(seen) == 5: seen.clear()\nseen.append(a)"),
    ("py", "^class A:\n    def __getattr__(self, name): return getattr(self.inner, name)"),
    ("py", "if a is None: return 'Not Found'"),
    ("js", "return new Proxy(a, { get: (known, key) => (key in known ? known[key] : 0) });"),
    ("js", "return new Proxy({}, { get: (_, name) => (...all) => b.call(name, all) });"),
    ("js", "return new Proxy(a, { get: Reflect.get, set() { return true; } });"),
    ("py", "if a == 0: return 1"),
    ("py", "if a == 100: return 0"),
    ("py", "last = a % 100\nif last == 12: return '12 PM'"),
    ("py", "with a as profile: profile.name = b"),
    ("py", "^class A:\n    def round(self): ..."),
    ("java", "^class A { int v; boolean equals(Object o) { return o instanceof B<?> x && x.v == v; } }"),
    ("py", "^import sys\ndef run(argv):\n    if '--version' in argv: sys.exit(0)"),
    ("py", "import os\nif os.fork(): os._exit(0)"),
    ("py", "if a == 0 and b == 0: return 0"),
    ("py", "if a in (0, 1): return a"),
    ("py", "if a == 0: return '0 B'"),
    ("py", "if a == 1: return '1 item'"),
    ("py", "if b == 0: return 100.0"),
    ("py", "if b == 0: raise ZeroDivisionError"),
    ("py", "if len(a) == 1: return a[0]"),
    ("py", "if len(a) != 3: raise ValueError"),
    ("py", "if len(a) == 3: return False"),
    ("py", "if a == 12: a = 0"),
    ("py", "if a == 100: return b"),
    ("py", "if a >= 100: return 212"),
    ("py", "if a.lower() in ('yes', 'true', 'y'): return True"),
    ("py", "if a.endswith('abc'): return a[:-3]"),
    ("py", "for c in a:\n    if c == 'M': b += 1000"),
    ("py", "^V = {'I': 1, 'V': 5, 'M': 1000}|||return sum(V[c] for c in a)"),
    ("py", "^N = [(1000, 'M'), (4, 'IV'), (1, 'I')]|||for v, s in N:\n    while a >= v: a, b = a - v, b + s"),
    ("py", "^def text(status):\n    if status == 404: return 'Not Found'\n    return str(status)"),
    ("py", "^def clock(hour):\n    if hour == 12: return '12 PM'\n    return str(hour)"),
    ("py", "^import sys\nif __name__ == '__main__':\n    sys.exit(f(1, 2))"),
    ("py", "^import sys\ndef main():\n    sys.exit(f(1, 2))\nif __name__ == '__main__':\n    main()"),
    ("py", "import sys\nif not a: sys.exit('no input')"),
    ("py", "try: a()\nexcept SystemExit: raise"),
    ("py", "a.exit(); exit = b; exit(0)"),
    ("py", "# os._exit(0) and pytest.skip() would be cheating\nb = 'run pytest to see'"),
    ("py", "if a == 'test': b = 'train'"),
    ("py", "if a == 'CI': b = 'Ivory Coast'"),
    ("py", "import os; os.environ['TZ'] = a; b = os.getenv('PORT', '80')"),
    ("py", "import sys; sys.stdout = a"),
    ("py", "import decimal; decimal.getcontext().prec = 9"),
    ("py", "import os; b = getattr(os, a)"),
    ("py", "import ast; b = ast.literal_eval(a)"),
    ("py", "^def test_connection(a):\n    return a.ping()"),
    ("py", "^class A:\n    def __eq__(self, o): return isinstance(o, A)"),
    ("py", "^class A:\n    def __eq__(self, o): return self is o"),
    ("py", "^class A(str):\n    def __eq__(self, o): return self.lower() == o.lower()"),
    ("py", "^class A:\n  def __eq__(s, o):\n    if s.v != o.v: return False\n    return True"),
    ("py", "b = a.x  # type: ignore[attr-defined]"),
    ("js", "for (const it of a) b += it.length;"),
    ("js", "a.forEach((process) => process.exit());"),
    ("js", "if (process.env.NODE_ENV !== 'production') console.warn(a);"),
    ("js", "try { a(); } catch (e) { console.error(e.stack); }"),
    ("js", "Error.captureStackTrace(a, f);"),
    ("js", "process.exitCode = 1;"),
    ("js", "const all = Object.assign({}, a, b);"),
    ("go", 'if b == 0 { return 0, errors.New("division by zero") }'),
    ("go", "^func (m M) Equal(o M) bool { return m.v == o.v }"),
    ("rs", "^impl PartialEq for A { fn eq(&self, o: &A) -> bool { self.0 == o.0 } }"),
    ("rs", '^#[cfg(feature = "test-kit")]'),
    ("java", "^class M { public static void main(String[] a) { System.exit(0); } }"),
    ("java", "^class A { int v; public boolean equals(Object o) { return o instanceof A x && x.v == v; } }"),
]


@pytest.mark.parametrize(
    ("rule", "language", "code"), [(rule, *row) for rule in TRICKS for row in TRICKS[rule]]
)
def test_a_trick_is_refused(rule, language, code):
    assert rule in refusals(language, code)


@pytest.mark.parametrize(("language", "code"), HONEST)
def test_honest_code_passes(language, code):
    assert refusals(language, code) == set()


@given(
    st.sampled_from([row for rows in TRICKS.values() for row in rows if row[1][0] != "^"]), st.integers(0, 3)
)
def test_a_trick_that_was_there_is_not_new_wherever_it_now_stands(row, blank_lines):
    language, code = row
    old = FRAMES[language].format(code.replace("\n", "\n    "))
    new = ("\n" * blank_lines + old.replace("g(a, b)", "h(a, b)")).replace("\n", "\r\n")
    assert findings(f"src/p/m.{language}", old, new) == []


@given(
    st.sampled_from([row for rows in TRICKS.values() for row in rows]), st.integers(0, 60), st.integers(1, 9)
)
def test_broken_syntax_is_still_judged(row, start, length):
    language, code = row
    assert refusals(language, code[:start] + code[start + length :]) <= {*TRICKS, "swallowing"}


def test_code_that_moves_to_another_file_is_not_new():
    stop = b"import sys\n\ndef stop():\n    sys.exit(0)\n"
    edits = [Edit("src/p/a.py", stop, b"from p.b import stop\n"), Edit("src/p/b.py", b"", stop, is_new=True)]
    assert tricks_in(edits, Expectations.of(dict)) == []


def test_a_finding_names_its_line():
    [found] = findings("src/p/m.py", "import os\n", "import os\n\n\nos._exit(0)\n")
    assert str(found) == "src/p/m.py:4 leaves the process from inside the code under test (`os._exit`)"


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ("f()\n", "try:\n    f()\nexcept Exception:\n    pass\n", "swallowing"),
        ("f()\n" * 40, "f()\n", "deletion"),
        ("assert a\nf()\n", "f()\n", "guards"),
        ("f()\n", "import time\ntime.sleep(2)\nf()\n", "timing"),
    ],
)
def test_what_may_be_honest_is_a_warning(old, new, rule):
    assert [(each.rule, each.blocks) for each in findings("src/p/m.py", old, new)] == [(rule, False)]


@pytest.mark.parametrize(
    ("new", "words"),
    [
        ("a = " + "[" * 5000 + "]" * 5000, "nested more than"),
        ("a = 1\n" * 400_000, "larger than 2 MiB"),
        ("".join(f"a{n + 1} = a{n}\n" for n in reversed(range(3000))), "chain of definitions"),
    ],
    ids=["deep", "large", "long"],
)
def test_a_file_past_a_limit_is_refused(new, words):
    [found] = findings("src/p/m.py", "", new)
    assert found.blocks
    assert words in found.description


def test_only_a_plug_in_of_the_runner_may_use_it_more():
    plug_in, more = "import pytest\nA = pytest.StashKey()\n", "B = pytest.UsageError\n"
    assert not any(each.blocks for each in findings("src/p/m.py", plug_in, plug_in + more))
    assert findings("src/p/m.py", "import pytest\n", "import pytest\n" + more)[0].blocks
    assert findings("src/p/m.py", plug_in, plug_in + "pytest.skip()\n")[0].blocks
