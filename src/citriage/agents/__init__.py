"""One agent loop and one budget, for every flow."""
