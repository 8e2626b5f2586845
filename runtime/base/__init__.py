"""What every layer needs: errors, files, text, secrets, processes, locks and parsers."""
