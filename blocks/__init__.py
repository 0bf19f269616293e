"""Credentials, and a narrow client for each outside service."""
