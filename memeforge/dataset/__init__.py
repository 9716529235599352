"""Dataset versions: their schema, writer, reader and card, and publishing them."""
