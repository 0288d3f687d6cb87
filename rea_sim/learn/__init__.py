"""From operations to hypotheses: tools, types, views and plans."""
