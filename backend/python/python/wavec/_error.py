"""The package's one exception."""


class Error(Exception):
    """Why a module did not compile, or a launch did not pass.

    `cause` is the message without its place. `input`, `line` and `column` are None where they are
    not known. `is_internal` marks a bug in wavec, not in the input.
    """

    __module__ = "wavec"

    def __init__(
        self,
        message: str,
        cause: str = "",
        input: str | None = None,
        line: int | None = None,
        column: int | None = None,
        is_internal: bool = False,
    ) -> None:
        super().__init__(message)
        self.cause, self.is_internal = cause, is_internal
        self.input, self.line, self.column = input, line, column
