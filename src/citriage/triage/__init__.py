"""The state and the rules of the triage graph."""
