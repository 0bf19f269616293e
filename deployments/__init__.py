"""Schedules, automations and the webhook receiver."""
