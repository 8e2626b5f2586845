"""The judges. Each is a plain function from evidence to the list of what is wrong."""
