"""The ecosystems whose habits are known."""

from citriage.ecosystems.go import habits as go
from citriage.ecosystems.java import habits as java
from citriage.ecosystems.node import habits as node
from citriage.ecosystems.python import habits as python
from citriage.ecosystems.rust import habits as rust

ECOSYSTEMS = (python.HABITS, node.HABITS, rust.HABITS, go.HABITS, java.HABITS)
