"""How the CLI and the stages talk to the user: on standard error, a line at a time."""

import errno
import logging

from fewbits.errors import FewbitsError

EXPECTED = FewbitsError, OSError, MemoryError
_CURES = {
    errno.ENOENT: "check the path",
    errno.EACCES: "check its permissions",
    errno.EAGAIN: "use a blocking one",
    errno.EISDIR: "name a file",
    errno.ENOSPC: "free some space",
    errno.EROFS: "choose another place",
}


def show_notices() -> None:
    logger = logging.getLogger("fewbits")
    logger.handlers = [logging.StreamHandler()]
    logger.setLevel(logging.INFO)


def printable(text: object) -> str:
    """File names may hold line breaks and terminal escapes."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))


def explain(error: BaseException, subject: object = None) -> str:
    """One line with the cause and the cure, after the name of what failed."""
    message = str(error)
    if isinstance(error, MemoryError):
        message = "there is not enough memory; close other programs, or use a smaller input"
    if isinstance(error, OSError) and error.strerror:
        subject = error.filename or subject
        message = "; ".join(filter(None, [error.strerror, _CURES.get(error.errno or 0)]))
    return printable(f"{subject}: {message}" if subject else message)
