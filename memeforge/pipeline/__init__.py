"""Settings, the order of stages, and the runner that measures pictures for them."""
