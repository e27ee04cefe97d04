"""A release and the user's input to answers, as Arrow tables."""
