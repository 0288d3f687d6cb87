"""An OpenAPI document, as corrections and declarations for one capture."""
