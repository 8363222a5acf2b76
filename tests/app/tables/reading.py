"""Takes a file through conversion and back, with no server."""

import tempfile
from pathlib import Path

import numpy as np

from drawbridge.app.jobs.conversion import convert
from drawbridge.app.jobs.draws_file import DrawsReader
from drawbridge.app.jobs.messages import Upload
from drawbridge.app.tables.job_data import Stack
from drawbridge.app.tables.table_file import TableFile
from drawbridge.schemas.tables import UploadOptions


def stored(content, format="csv", limit=1e9, **options):
    content = content.encode() if isinstance(content, str) else content
    with tempfile.NamedTemporaryFile() as source, tempfile.NamedTemporaryFile() as file:
        Path(source.name).write_bytes(content)
        convert(Upload(source.name, len(content), format, UploadOptions(**options), limit), file)
        whole = Path(file.name).read_bytes()
    return TableFile(DrawsReader.open(lambda offset, length: whole[offset : offset + length]).read_part)


def stacked(*files):
    return Stack({str(number): file for number, file in enumerate(files)}, "/table", None, None).data(None, "/data")


def read(content, format="csv", **options):
    """Each column as a list, with None for what is missing."""
    data = stacked(stored(content, format, **options))
    return {
        name: [None if cell != cell else cell for cell in (cells.tolist() if isinstance(cells, np.ndarray) else cells)]
        for name, cells in data.items()
    }
