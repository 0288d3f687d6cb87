"""Recording a capture through a reverse proxy."""
