"""Reads source code in five languages through one small tree, and finds tricks in it."""
