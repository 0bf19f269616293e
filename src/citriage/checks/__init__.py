"""Runs the checks of a repository and reads their results test by test."""
