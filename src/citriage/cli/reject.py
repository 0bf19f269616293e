"""`citriage reject`."""

import argparse

from citriage.cli.answering import answer, configure_answer


def configure(parser: argparse.ArgumentParser) -> None:
    configure_answer(parser)
    parser.add_argument("--note", default="", help="why; later runs read it")


def main(options: argparse.Namespace) -> int:
    return answer(options, "reject", options.note)
