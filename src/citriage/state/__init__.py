"""Typed, versioned JSON records: everything that citriage remembers."""
