"""All that differs between SQLite and PostgreSQL: connecting, and beginning a transaction.

Each transaction has its own connection, so a store may be shared by threads and survives a fork or a
restart of the server. Writers take turns, and a reader sees one moment.
"""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Protocol

from rtspv.errors import StoreError
from rtspv.store.packing import PAGE_BYTES

# Runs one statement, with a `?` for each further argument, and gives its rows.
Query = Callable[..., list[tuple[Any, ...]]]

_WAIT_SECONDS = 20
_WRITER_LOCK = int.from_bytes(b"rtspv")


class Database(Protocol):
    label: str
    table_query: str

    def transaction(self, write: bool = False) -> AbstractContextManager[Query]: ...


def open_database(location: str | os.PathLike[str]) -> Database:
    scheme, is_url, _ = os.fspath(location).partition("://")
    if not is_url:
        return Sqlite(Path(location))
    if scheme not in ("postgresql", "postgres"):
        raise StoreError(f"a store is a folder or a postgresql:// URL, not {scheme!r}")
    return Postgres(os.fspath(location))


class Sqlite:
    table_query = "SELECT 1 FROM sqlite_master WHERE name = ?"

    def __init__(self, folder: Path) -> None:
        folder = folder.expanduser().absolute()
        self.label = f"the store {str(folder)!r}"
        self._file = folder / "voices.sqlite"
        try:
            with suppress(FileExistsError):
                folder.mkdir(0o700, parents=True)
            with suppress(FileExistsError):
                self._file.touch(0o600, exist_ok=False)  # SQLite gives its journal the same mode
        except OSError as error:
            raise StoreError(f"{self.label} cannot be opened: {error.strerror}") from error

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[Query]:
        uri = f"{self._file.as_uri()}?mode=rw"  # never creates the file, which would be readable by all
        try:
            with closing(sqlite3.connect(uri, timeout=_WAIT_SECONDS, isolation_level=None, uri=True)) as connection:
                connection.execute("PRAGMA secure_delete = ON")
                if write and connection.execute("PRAGMA page_count").fetchone() == (0,):
                    # No free pages: a save that is killed would leave audio on them that no row owns.
                    connection.executescript(f"PRAGMA page_size = {PAGE_BYTES}; PRAGMA auto_vacuum = FULL")
                connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield lambda sql, *values: connection.execute(sql, values).fetchall()
                connection.commit()
        except sqlite3.Error as error:
            raise _failure(self, write, error) from error


class Postgres:
    label = "the PostgreSQL store"  # the URL may hold a password
    table_query = "SELECT 1 WHERE to_regclass(?) IS NOT NULL"

    def __init__(self, url: str) -> None:
        try:
            import psycopg
        except ImportError as error:
            raise StoreError("a PostgreSQL store needs psycopg: pip install 'psycopg[binary]'") from error
        try:
            self._settings: dict[str, Any] = psycopg.conninfo.conninfo_to_dict(url)
        except psycopg.Error:
            raise StoreError("the PostgreSQL URL is malformed") from None  # the cause quotes the password
        self._settings.setdefault("connect_timeout", _WAIT_SECONDS)

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[Query]:
        import psycopg

        def query(sql: str, *values: Any) -> list[tuple[Any, ...]]:
            cursor = connection.execute(sql.replace("?", "%s"), values, binary=True)
            return cursor.fetchall() if cursor.description else []

        try:
            with psycopg.connect(**self._settings) as connection:
                if write:
                    query(f"SET LOCAL lock_timeout = '{_WAIT_SECONDS}s'")
                    query("SELECT pg_advisory_xact_lock(?)", _WRITER_LOCK)
                else:
                    connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
                yield query
        except psycopg.Error as error:
            raise _failure(self, write, error) from error


def _failure(database: Database, write: bool, error: Exception) -> StoreError:
    cause = str(error).partition("\n")[0]
    return StoreError(f"{database.label} cannot be {'written' if write else 'read'}: {cause}")
