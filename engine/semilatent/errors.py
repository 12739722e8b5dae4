"""The errors that users are meant to read."""


class SemilatentError(ValueError):
    """Something that the user can put right. The message is one line that says what."""


class UnreadableMediaError(SemilatentError):
    """One file cannot be decoded. An import skips it and lists the reason."""


class ReadOnlyError(SemilatentError):
    """A change was asked of a server that makes none."""
