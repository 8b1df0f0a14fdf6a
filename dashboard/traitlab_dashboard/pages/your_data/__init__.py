"""The page on which visitors analyse their own files."""
