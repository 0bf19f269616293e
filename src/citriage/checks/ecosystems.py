"""The ecosystems whose runners and fixers are known."""

from citriage.ecosystems.go import fixers as go_fixers
from citriage.ecosystems.node import fixers as node_fixers
from citriage.ecosystems.python import fixers as python_fixers
from citriage.ecosystems.python import testing as python
from citriage.ecosystems.rust import fixers as rust_fixers

RUNNERS = {"python": python.RUNNERS}
FIXERS = (*python_fixers.FIXERS, *node_fixers.FIXERS, *go_fixers.FIXERS, *rust_fixers.FIXERS)
