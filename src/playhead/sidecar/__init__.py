"""What stands between an agent and the world during a replay. Its transports translate; the tape decides."""
