"""The part of CBOR (RFC 8949) that tokens use: unsigned integers, bytes, text, arrays and maps."""

from typing import Any

_UNSIGNED, _BYTES, _TEXT, _ARRAY, _MAP = 0, 2, 3, 4, 5
_MAX_DEPTH = 8


def encode(value: Any) -> bytes:
    if isinstance(value, int):
        return _head(_UNSIGNED, value)
    if isinstance(value, bytes):
        return _head(_BYTES, len(value)) + value
    if isinstance(value, str):
        return _head(_TEXT, len(value.encode())) + value.encode()
    if isinstance(value, list):
        return _head(_ARRAY, len(value)) + b"".join(map(encode, value))
    return _head(_MAP, len(value)) + b"".join(encode(key) + encode(item) for key, item in value.items())


def _head(major: int, number: int) -> bytes:
    if number < 24:
        return bytes([major << 5 | number])
    power = next(power for power in range(4) if number < 1 << (8 << power))
    return bytes([major << 5 | 24 + power]) + number.to_bytes(1 << power)


def decode(data: bytes) -> Any:
    """Raises ValueError unless `data` is exactly what encode() gives for some value."""
    value, _ = _read(data, 0, 0)
    if encode(value) != data:
        raise ValueError("it is not CBOR in its shortest form")
    return value


def _read(data: bytes, at: int, depth: int) -> tuple[Any, int]:
    if at >= len(data) or depth > _MAX_DEPTH or data[at] & 31 > 27:
        raise ValueError("it is not the CBOR of a token")
    major, number = divmod(data[at], 32)
    at += 1
    if number >= 24:
        end = at + (1 << number - 24)
        number, at = int.from_bytes(data[at:end]), end
    if major == _UNSIGNED:
        return number, at
    if major in (_BYTES, _TEXT):
        content = data[at : at + number]
        return content if major == _BYTES else content.decode(), at + number
    if major not in (_ARRAY, _MAP):
        raise ValueError("it is not the CBOR of a token")
    items = []
    for _ in range(number if major == _ARRAY else 2 * number):
        item, at = _read(data, at, depth + 1)
        items.append(item)
    if major == _ARRAY:
        return items, at
    if not all(isinstance(key, str) for key in items[::2]):
        raise ValueError("a key in it is not text")
    return dict(zip(items[::2], items[1::2], strict=True)), at
