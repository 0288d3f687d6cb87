"""JSON-RPC: each message of a request is one operation."""
