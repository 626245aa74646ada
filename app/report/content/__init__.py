"""What stands behind a label, in words: the content of a trace and of a report."""
