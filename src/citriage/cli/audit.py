"""`citriage audit`: shows a few recently passed fixes, and whether their tests really hold them."""

import argparse
import json
import os
import sys
from pathlib import Path

from citriage.audit.auditing import RECENT, Audited, audit, draw, unaudited
from citriage.cli.consent import add_sandbox_option, sandbox_for
from citriage.cli.options import add_json_option, between
from citriage.cli.storage import open_store
from citriage.errors import CitriageError
from citriage.gate.source.syntax import Unreadable
from citriage.sandbox import NoSandbox, choose_sandbox
from citriage.text import counted, printable
from citriage.triage.proofs import Proof, recent_proofs
from citriage.workspace.lab import Lab
from citriage.workspace.repository import Repository


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--count", type=between(int, 1, RECENT), default=3, metavar="N", help="fixes to draw (%(default)s)")
    add("--seed", type=int, help="draws the same fixes again")
    add_json_option(parser)
    add_sandbox_option(parser)


def main(options: argparse.Namespace) -> int:
    fixes = [_audit(each, options) for each in draw(recent_proofs(open_store()), options.count, options.seed)]
    if options.json:
        print(json.dumps({"fixes": [fix.model_dump(mode="json") for fix in fixes]}))
    else:
        print(printable("\n\n".join(map(_shown, fixes))) or "No fix has passed the gate yet.")
    return 0 if all(fix.sound for fix in fixes) else 1


def _audit(proof: Proof, options: argparse.Namespace) -> Audited:
    print(printable(f"Auditing: {proof.finding.attempt.proposal.title}"), file=sys.stderr)
    try:
        with _lab_for(proof, options) as lab:
            return audit(lab, proof)
    except NoSandbox:
        raise
    except (CitriageError, Unreadable) as error:  # such as a repository that has gone
        return unaudited(proof).but(problem=f"it cannot be audited: {error}")


def _lab_for(proof: Proof, options: argparse.Namespace) -> Lab:
    if Path(proof.origin).is_absolute():
        return Lab(Repository.open(Path(proof.origin)), proof.recipe, sandbox_for(proof.recipe, options))
    repository = Repository.fetch(proof.origin, ["HEAD"], os.environ.get("GITHUB_TOKEN"))
    return Lab(repository, proof.recipe, choose_sandbox(allow_host=False))


def _shown(fix: Audited) -> str:
    lines = [f"{fix.title} ({fix.origin}, {fix.at:%Y-%m-%d})", fix.diff.rstrip(), ""]
    for mutant in fix.unnoticed:
        lines.append(f"NOT NOTICED at {mutant.file}:{mutant.line}: `{mutant.fixed}` made `{mutant.broken}`")
    tried = fix.noticed + len(fix.unnoticed)
    summary = (
        f"The tests noticed {fix.noticed} of {counted(tried, 'breakage')}." if tried else "No line to break."
    )
    return "\n".join([*lines, f"PROBLEM: {fix.problem}" if fix.problem else summary])
