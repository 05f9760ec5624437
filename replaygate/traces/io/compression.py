"""What the first bytes of a gzip or zstd file show."""

import sys
from typing import Any

GZIP = b"\x1f\x8b"
# zstd starts with a frame, or with the skippable one that pzstd writes.
COMPRESSED = (GZIP, b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")


def load_zstd() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd


def unpacked_head(head: bytes, size: int) -> bytes:
    """What the first bytes of a compressed file hold, up to `size`. Raises ValueError."""
    import zlib

    zstd = None if head.startswith(GZIP) else load_zstd()
    unpacker, damage = (
        (zstd.ZstdDecompressor(), zstd.ZstdError) if zstd else (zlib.decompressobj(31), zlib.error)
    )
    try:
        unpacked: bytes = unpacker.decompress(head, size)
    except damage as error:
        raise ValueError(error) from None
    # An archive that is cut short, or that has another member, is not known to be empty.
    return unpacked or (b"" if unpacker.eof and not unpacker.unused_data else head)
