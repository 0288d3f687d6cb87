"""The errors that a user of the package can meet."""


class ReaSimError(Exception):
    """Anything that is the input's fault. The message is one line: the cause, then the way out."""


class CaptureError(ReaSimError):
    """A capture cannot be read, or holds nothing to simulate."""


class StateError(ReaSimError):
    """A state document cannot be loaded. The state is as it was."""


class TaskError(ReaSimError):
    """A task cannot be read, started or graded."""


class Refused(ReaSimError):
    """The simulator will not answer a call, since the capture does not show what would happen. Nothing changed.

    `code` is one of `unknown_tool`, `invalid_arguments`, `not_served`, `not_modelled`, `not_found` and
    `resource_constraint`.
    """

    def __init__(self, message: str, code: str = "not_modelled") -> None:
        super().__init__(message)
        self.code = code
