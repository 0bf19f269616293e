"""Answers questions from passages that code retrieves, with quotations that code checks."""
