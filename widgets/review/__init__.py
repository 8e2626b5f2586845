"""The parts of the review screen, and what any diff is drawn with."""
