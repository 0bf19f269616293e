"""Proposes patches. Each is only a proposal until the gate passes it."""
