"""GraphQL: each root field of a document is one operation."""
