"""Reviews a change: reviewers make claims, and code checks, merges and ranks them."""
