"""Starting programs so that none outlives imp, and telling whether a recorded process still lives."""
