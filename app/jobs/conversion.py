"""What a child process does with tables: it converts an uploaded file, and gives a request the rows that it names."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from drawbridge.app.errors import DamagedDraws, DamagedTable, DrawsMissing
from drawbridge.app.jobs.draws_file import DrawsReader, DrawsWriter
from drawbridge.app.jobs.messages import Converted, TablesNeeded, Upload, table_key
from drawbridge.app.jobs.parsing import parse_body
from drawbridge.app.tables.formats import refuse
from drawbridge.samplers.errors import InvalidJob, Problem, json_pointer
from drawbridge.samplers.job import Job
from drawbridge.samplers.prediction.request import PredictionRequest

if TYPE_CHECKING:  # Arrow takes 60 MB, so it is loaded only by a process that meets a table.
    from drawbridge.app.tables.table_file import IncomingFile

type Request = Job | PredictionRequest
type OpenFile = Callable[[str], DrawsReader]


def convert(upload: Upload, file: BinaryIO) -> Converted:
    """Raises `InvalidJob` or `TableTooLarge`."""
    import pyarrow as pa

    from drawbridge.app.tables.table_file import write_table

    writer = DrawsWriter(file)
    writer.begin((), 1)
    try:
        source = _open_source(upload)
        rows = write_table(source, writer.keep_part)
    except (pa.ArrowException, OSError) as error:
        if isinstance(error, MemoryError) or getattr(error, "errno", None):  # Arrow reports bad bytes with no errno.
            raise
        refuse(f"The body cannot be read as {upload.format}: {error!s:.200}")
    columns = [{"name": each.name, "type": each.type, "missing": each.missing} for each in source.headings]
    return Converted(rows, columns, writer.finish())


def _open_source(upload: Upload) -> IncomingFile:
    from drawbridge.app.tables import delimited, typed

    path = Path(upload.path)
    match upload.format:
        case "csv" | "tsv":
            return delimited.read_delimited(path, upload.options)
        case "parquet":
            return typed.read_parquet(path, upload.limit_bytes)
        case "arrow":
            return typed.read_arrow(path, upload.limit_bytes)
        case "json":
            return typed.read_json(parse_body([path.read_bytes()]), upload.limit_bytes)


def data_of(request: Request) -> tuple[Any, str]:
    """The part of a request that has `table` and `data`, and its place."""
    return (request.target, "/target") if isinstance(request, Job) else (request, "")


def require_tables(request: Request, held: Collection[str] | None) -> None:
    """`held` are those of the named tables that the owner has, or None if the server has yet to look them up."""
    holder, place = data_of(request)
    for position, table_id in enumerate(holder.table or ()):
        if held is None:
            raise TablesNeeded(*holder.table)
        if table_id not in held:
            refuse(f"There is no table '{table_id}'. It may have been deleted.", f"{place}/table")
        if table_id in holder.table[:position]:
            refuse(f"Table {table_id} is listed twice, so its rows would count twice.", f"{place}/table")


@contextmanager
def reading_tables(
    request: Request, open_file: OpenFile, folder: Path | None = None, most_rows: int | None = None
) -> Iterator[list[str] | None]:
    """Put the rows of a request's tables in its `data`, and give their names. A fault in a cell points at `table`.

    `Stack` explains `folder` and `most_rows`.
    """
    holder, place = data_of(request)
    if not holder.table:
        yield None
        return
    from drawbridge.app.tables.job_data import Stack
    from drawbridge.app.tables.table_file import TableFile

    stack = Stack(
        {each: TableFile(_parts(open_file, each)) for each in holder.table}, f"{place}/table", folder, most_rows
    )
    further, holder.data = holder.data or (), stack.data(holder.data, f"{place}/data")
    own = tuple(f"{place}/data{json_pointer(name)}/" for name in further)

    def placed(problem: Problem) -> Problem:
        is_in_table = problem.pointer.startswith(f"{place}/data") and not f"{problem.pointer}/".startswith(own)
        return Problem(f"{place}/table", problem.detail) if is_in_table else problem

    try:
        yield stack.names
    except InvalidJob as refusal:
        raise InvalidJob(*map(placed, refusal.problems)) from None


def read_rows(open_file: OpenFile, table_id: str, skipped: int, count: int) -> list[list[str | None]]:
    from drawbridge.app.tables.table_file import TableFile

    return TableFile(_parts(open_file, table_id)).rows_as_text(skipped, count)


def _parts(open_file: OpenFile, table_id: str) -> Callable[[str], bytes | None]:
    @contextmanager
    def named() -> Iterator[None]:
        try:
            yield
        except DamagedDraws as error:
            raise DamagedTable(error.args[0], table_id) from None
        except DrawsMissing:
            raise DamagedTable("its file is gone", table_id) from None

    with named():
        return named()(open_file(table_key(table_id)).read_part)
