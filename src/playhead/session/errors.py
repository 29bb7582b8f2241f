"""Errors meant for the user. Each message names the cause and the remedy."""


class PlayheadError(Exception):
    """Something could not be done. The command line exits 2."""


class UsageError(PlayheadError):
    """The call or one of its files is wrong. The command line exits 64."""


class NotFoundError(UsageError):
    """A name or id matches nothing."""
