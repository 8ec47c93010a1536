"""One module a command, named as its function. Each imports its machinery on use, which keeps `--help` quick."""
