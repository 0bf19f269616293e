"""Work on a hosted repository: its runs, incidents, pull requests and issues."""
