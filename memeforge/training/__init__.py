"""Models, the training loop and metrics. Training reads versions, never the workspace."""
