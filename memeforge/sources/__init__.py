"""Where memes come from: image searches and datasets on disk."""
