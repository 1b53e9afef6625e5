"""What is raised to refuse something. The message is for the user: the cause, then the way out."""

from http import HTTPStatus


class Problem(Exception):
    """`members` go into the JSON answer beside the message."""

    status: HTTPStatus

    def __init__(self, message: str, **members: object) -> None:
        super().__init__(message)
        self.members = members


class NotSignedIn(Problem):
    status = HTTPStatus.UNAUTHORIZED


class Forbidden(Problem):
    status = HTTPStatus.FORBIDDEN


class NotFound(Problem):
    status = HTTPStatus.NOT_FOUND


class Conflict(Problem):
    status = HTTPStatus.CONFLICT


class Gone(Problem):
    status = HTTPStatus.GONE


class PastLimit(Problem):
    status = HTTPStatus.REQUEST_ENTITY_TOO_LARGE


class Invalid(Problem):
    status = HTTPStatus.UNPROCESSABLE_ENTITY


class TooManyAttempts(Problem):
    status = HTTPStatus.TOO_MANY_REQUESTS


class NoAnswer(Problem):
    """Another system did not do as it was asked."""

    status = HTTPStatus.BAD_GATEWAY


class Unavailable(Problem):
    """It will pass, and the same request can be sent again."""

    status = HTTPStatus.SERVICE_UNAVAILABLE


class NoRoom(Unavailable):
    status = HTTPStatus.INSUFFICIENT_STORAGE
