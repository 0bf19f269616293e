"""The command line: options in, pictures out."""
