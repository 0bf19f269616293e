"""What running with no one watching needs, apart from Prefect: the inbox of events, and the weekly summary."""
