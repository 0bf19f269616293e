"""Larger work, as a task graph that grows under evidence."""
