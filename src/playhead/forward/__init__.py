"""Sending what was received on to the user's own backends, from the store's outbox, at least once."""
