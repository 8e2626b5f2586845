"""One reader for each way of writing a conversation down. Each takes a row and keeps no state."""
