"""Finding the credentials in URIs, so that they stay out of files and messages.

People paste passwords unescaped, so one may hold `@`, `/`, `?` or a space. urllib would cut it short.
"""

import re
from typing import NamedTuple

_OF_A_SERVER = ("http", "https")
_HOST = re.compile(r"(\[[^\]]*\]|[^:@/?]*)(?P<port>:\d+)?([/?]|$)")
_SECRET_KEY = re.compile(
    r"pass(?!file)|pwd|token|secret|credential|signature|odbc_connect|^(auth|sig)$|(^|api|access|_|-)key$",
    re.IGNORECASE,
)
_URI_IN_TEXT = re.compile(
    r"""
    \b(?P<scheme>[a-z][\w+]*)://?              # a Path keeps only one of the two slashes
    (?P<rest>
        ([^\s:/]*:(?!\d+\b)[^@\n]*@)?           # a password may hold spaces
        \S*
    )
    """,
    re.VERBOSE | re.IGNORECASE,
)


class Uri(NamedTuple):
    """The parts of `scheme://login@address?query`."""

    scheme: str
    login: str
    address: str
    query: str

    @classmethod
    def parse(cls, text: str) -> "Uri":
        """Split `text`. Where it has a login, that ends at the last `@`."""
        scheme, _, rest = text.partition("://") if "://" in text else ("", "", text)
        login = ""
        if _has_login(scheme, rest):
            login, _, rest = rest.rpartition("@")
        address, _, query = rest.partition("?")
        return cls(scheme, login, address, query)

    def __str__(self) -> str:
        scheme = f"{self.scheme}://" if self.scheme else ""
        login = f"{self.login}@" if self.login else ""
        query = f"?{self.query}" if self.query else ""
        return f"{scheme}{login}{self.address}{query}"

    @property
    def is_server(self) -> bool:
        """Whether it names an MLflow server, and not a database."""
        return self.scheme in _OF_A_SERVER

    @property
    def has_clear_host(self) -> bool:
        """Whether it is certain where the login ends. In `me:a@b/c@d`, the host may be `b` or `d`."""
        return not re.search(r"@.*[/?]", self.login)

    def public(self) -> "Uri":
        """This without its login, and without the passwords and tokens in its query."""
        pairs = [pair for pair in self.query.split("&") if not _SECRET_KEY.search(pair.partition("=")[0])]
        return self._replace(login="", query="&".join(pairs))


def without_credentials(text: str) -> str:
    """A message with only the public part of each URI in it."""

    def public(found: re.Match[str]) -> str:
        uri = Uri.parse(f"{found['scheme']}://{found['rest']}")
        return found[0] if uri.public() == uri else str(uri.public())

    return _URI_IN_TEXT.sub(public, text)


def _has_login(scheme: str, rest: str) -> bool:
    host = _HOST.match(rest)
    if host is None:
        return "@" in rest
    # A server's path may hold an @. A database's name does not, so there the port is the start of a password.
    is_database = scheme not in _OF_A_SERVER
    return bool(host["port"]) and is_database and "@" in rest.partition("?")[0]
