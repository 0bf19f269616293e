"""Judges a patch. Nothing else may call a failure fixed."""
