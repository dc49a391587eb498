"""The one kind of failure that a user or a model is shown."""


class HereError(Exception):
    """What went wrong (`cause`) and what to do about it (`fix`)."""

    def __init__(self, cause: str, fix: str = "") -> None:
        super().__init__(cause, fix)
        self.cause = cause
        self.fix = fix

    def __str__(self) -> str:
        return f"{self.cause}\n{self.fix}" if self.fix else self.cause

    def copy(self) -> "HereError":
        """For raising one that is kept, which would otherwise collect every traceback."""
        return type(self)(self.cause, self.fix)


def first_of(error: BaseException) -> BaseException:
    """The first exception in a group, however deeply task groups have nested it."""
    return first_of(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
