"""Spot checks on fixes that the gate has passed."""
