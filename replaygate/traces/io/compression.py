"""What the first bytes of a gzip or zstd file show."""

from typing import Any

GZIP = b"\x1f\x8b"
ZSTD = b"\x28\xb5\x2f\xfd"
# zstd starts with a frame, or with the skippable one that pzstd writes.
COMPRESSED = (GZIP, ZSTD, b"\x50\x2a\x4d\x18")


def unpacked_head(head: bytes, size: int) -> bytes:
    """What the first bytes of a compressed file hold, up to `size`. Raises ValueError."""
    unpacker: Any
    damage: type[Exception]
    if head.startswith(GZIP):
        import zlib

        unpacker, damage = zlib.decompressobj(31), zlib.error
    else:
        from replaygate.zstd import zstd

        unpacker, damage = zstd.ZstdDecompressor(), zstd.ZstdError
    try:
        unpacked: bytes = unpacker.decompress(head, size)
    except damage as error:
        raise ValueError(error) from None
    # An archive that is cut short, or that has another member, is not known to be empty.
    return unpacked or (b"" if unpacker.eof and not unpacker.unused_data else head)
