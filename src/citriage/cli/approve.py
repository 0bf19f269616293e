"""`citriage approve`."""

import argparse

from citriage.cli.answering import answer, configure_answer


def configure(parser: argparse.ArgumentParser) -> None:
    configure_answer(parser)
    parser.add_argument("--amend", metavar="NOTE", help="send the change back, saying what should differ")


def main(options: argparse.Namespace) -> int:
    return answer(options, "approve" if options.amend is None else "amend", options.amend or "")
