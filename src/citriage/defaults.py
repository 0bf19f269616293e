"""The defaults that flows and commands share."""

MAX_SPEND_USD = 5.0
MAX_TOKENS = 2_000_000
MAX_RETRIES = 3
MIN_CONFIDENCE = 0.7
APPROVAL_HOURS = 72.0
PARALLEL_PATHS = 8
"""More subflows at once overload Prefect's SQLite database."""
PARALLEL_TASKS = 4
MOST_PARALLEL_TASKS = 64
