"""The structure of an application: its tools, its types, and the places that show their entities."""
