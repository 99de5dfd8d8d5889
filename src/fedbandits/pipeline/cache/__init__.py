"""What each stored file was made from, and which files the workflow may replace or remove."""
