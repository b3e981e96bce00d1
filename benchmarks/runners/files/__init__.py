"""From two paths to the full summary, each tool by its fastest route."""
