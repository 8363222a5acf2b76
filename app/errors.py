"""The service's own exceptions. Their messages are written for the reader."""

from http import HTTPStatus

from drawbridge.samplers.errors import DrawbridgeError


class CannotStart(DrawbridgeError):
    """The settings or the machine keep the service from starting."""


class Refused(DrawbridgeError):
    """A request that the service will not carry out. The API sends it as a problem document."""

    def __init__(self, status: HTTPStatus, detail: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(detail)
        self.status = status
        self.headers = headers or {}


class DamagedDraws(DrawbridgeError):
    """A draws file is not as it was written. Trying again will not help."""

    def __str__(self) -> str:
        return f"The stored draws are damaged: {self.args[0]}. Submit the job again, or restore its file from a backup."


class DamagedTable(DamagedDraws):
    """The same of a table's file, which has the same form. Its arguments are the finding and the table's id."""

    def __str__(self) -> str:
        return f"Table {self.args[1]} is damaged: {self.args[0]}. Upload it again, or restore its file from a backup."


class DrawsMissing(DrawbridgeError):
    """The storage answers, and has no such file."""

    def __str__(self) -> str:
        return "The job's draws are no longer in the server's storage. The job may have been deleted."


class StorageError(Exception):
    """The storage for draws is out of reach. The message is for the operator alone."""
