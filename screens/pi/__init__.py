"""The Sessions tab: sessions, the transcripts of runs, and the history of commands."""
