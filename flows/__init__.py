"""The graphs: wiring and edges."""
