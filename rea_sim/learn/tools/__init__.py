"""The manifest: path templates, tool names, and which calls only read."""
