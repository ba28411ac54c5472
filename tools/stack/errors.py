"""The one error that the stack reports to its user."""


class StackError(Exception):
    """A server could not be fetched, started or stopped. The message is complete as it is."""
