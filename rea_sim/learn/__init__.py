"""From a timeline to a model: tools, types, views and plans, and the gate that tests them."""
