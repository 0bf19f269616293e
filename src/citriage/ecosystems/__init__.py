"""What is particular to each language: a folder each."""
