"""Finds causes by trying things in the repository."""
