"""Agent-based models on the Skein engine. The manual is docs/python.md."""
