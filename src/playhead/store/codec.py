"""Values as the store keeps them: JSON, which holds any text and any integer, and zstd."""

import json
import threading

import msgspec
import zstandard

from playhead.session import jsontext

# Level 1 packs spans as tightly as level 3, in two thirds of the time, but looks back no further than this.
_WINDOW = 512 * 1024
_FAR_REACHING = zstandard.ZstdCompressionParameters.from_level(1, window_log=27, enable_ldm=True, write_checksum=True)


class _Contexts(threading.local):
    """A context is slow to make, and is not thread-safe."""

    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
        self.decompressor = zstandard.ZstdDecompressor()


_contexts = _Contexts()


def compress(data: bytes) -> bytes:
    if len(data) > _WINDOW:
        return zstandard.ZstdCompressor(compression_params=_FAR_REACHING).compress(data)
    return _contexts.compressor.compress(data)


def decompress(data: bytes) -> bytes:
    return _contexts.decompressor.decompress(data)


def encode(value: object) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:
        # Python code, such as an evaluator, can hand over half an emoji. The standard encoder escapes it.
        return msgspec.json.encode(jsontext.parse(json.dumps(msgspec.to_builtins(value))))
