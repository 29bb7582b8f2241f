"""How a model is asked about a session: what it is shown, how it may answer, and how the answer is read."""
