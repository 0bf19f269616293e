"""A small repository that is really broken in three ways."""
