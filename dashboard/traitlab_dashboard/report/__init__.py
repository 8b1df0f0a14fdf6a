"""The analysis of a user's files, written once for the page, the command line, the report and the script."""
