"""What can go wrong."""


class Error(Exception):
    """The base of this package's exceptions."""


class Disconnected(Error):
    """The ACM could not be reached, or has gone."""


class Lost(Disconnected):
    """The run is over for this member: it was declared lost, or another
    member was lost under the policy halt."""


class Refused(Error):
    """The ACM refused a statement, which therefore had no effect."""

    def __init__(self, statement: str, code: str, message: str) -> None:
        super().__init__(statement, code, message)
        self.statement = statement
        self.code = code
        self.message = message

    def __str__(self) -> str:
        more = "..." if len(self.statement) > 200 else ""
        return (f"{self.code}: {self.message}"
                f" (in: {self.statement[:200]}{more})")
