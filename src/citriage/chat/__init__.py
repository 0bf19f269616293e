"""What citriage says in Slack, and what it makes of a click there."""
