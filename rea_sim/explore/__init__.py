"""The explorer: it puts the open questions of a capture to a disposable instance of the application."""
