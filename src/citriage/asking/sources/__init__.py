"""What can be searched. Each source brings its own shelves of the index up to date."""
