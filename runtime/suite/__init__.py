"""Reading a test suite without running it: its files, what starts it, and what it asserts."""
