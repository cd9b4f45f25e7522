"""Ed25519 (RFC 8032).

Python's integers do not take constant time. That is harmless in verifying, which has no secret, so only signing
prefers the `cryptography` package.
"""

from hashlib import sha512
from importlib import import_module
from typing import Any

_Point = tuple[int, int, int, int]  # Extended coordinates: x = X/Z, y = Y/Z, xy = T/Z.

_P = 2**255 - 19
_ORDER = 2**252 + 27742317777372353535851937790883648493
_D = -121665 * pow(121666, -1, _P) % _P
_NEUTRAL: _Point = (0, 1, 1, 0)
_BASE = (4 * pow(5, -1, _P) % _P).to_bytes(32, "little")


def public_key(seed: bytes) -> bytes:
    if key := _library_key(seed):
        return bytes(key.public_key().public_bytes_raw())
    return _times_base(_expand(seed)[0])


def sign(seed: bytes, public: bytes, message: bytes) -> bytes:
    if key := _library_key(seed):
        return bytes(key.sign(message))
    scalar, salt = _expand(seed)
    nonce = _hash(salt + message)
    commitment = _times_base(nonce)
    return commitment + ((nonce + _hash(commitment + public + message) * scalar) % _ORDER).to_bytes(32, "little")


def verify(public: bytes, message: bytes, signature: bytes) -> bool:
    commitment, response = signature[:32], int.from_bytes(signature[32:], "little")
    if len(public) != 32 or len(signature) != 64 or response >= _ORDER:
        return False
    try:
        key, point = _decompress(public), _decompress(commitment)
    except ValueError:
        return False
    if _multiply(8, key)[0] == 0:  # Anybody can sign for a key of small order.
        return False
    return _times_base(response) == _compress(_add(point, _multiply(_hash(commitment + public + message), key)))


def _library_key(seed: bytes) -> Any:
    try:
        library = import_module("cryptography.hazmat.primitives.asymmetric.ed25519")
    except ImportError:
        return None
    return library.Ed25519PrivateKey.from_private_bytes(seed)


def _expand(seed: bytes) -> tuple[int, bytes]:
    digest = sha512(seed).digest()
    return int.from_bytes(digest[:32], "little") & (2**254 - 8) | 2**254, digest[32:]


def _hash(data: bytes) -> int:
    return int.from_bytes(sha512(data).digest(), "little") % _ORDER


def _times_base(scalar: int) -> bytes:
    return _compress(_multiply(scalar, _decompress(_BASE)))


def _add(one: _Point, other: _Point) -> _Point:
    (x1, y1, z1, t1), (x2, y2, z2, t2) = one, other
    a, b = (y1 - x1) * (y2 - x2) % _P, (y1 + x1) * (y2 + x2) % _P
    c, d = 2 * _D * t1 * t2 % _P, 2 * z1 * z2 % _P
    e, f, g, h = b - a, d - c, d + c, b + a
    return e * f % _P, g * h % _P, f * g % _P, e * h % _P


def _multiply(scalar: int, point: _Point) -> _Point:
    low, high = _NEUTRAL, point
    for bit in f"{scalar:0255b}":
        low, high = (_add(low, high), _add(high, high)) if bit == "1" else (_add(low, low), _add(low, high))
    return low


def _compress(point: _Point) -> bytes:
    inverse = pow(point[2], -1, _P)
    x, y = point[0] * inverse % _P, point[1] * inverse % _P
    return (y | (x & 1) << 255).to_bytes(32, "little")


def _decompress(data: bytes) -> _Point:
    is_odd, y = divmod(int.from_bytes(data, "little"), 2**255)
    square = (y * y - 1) * pow(_D * y * y + 1, -1, _P) % _P
    x = pow(square, (_P + 3) // 8, _P)
    if x * x % _P != square:
        x = x * pow(2, (_P - 1) // 4, _P) % _P
    if y >= _P or x * x % _P != square or (is_odd and x == 0):
        raise ValueError("not a point of the curve")
    x = x if x & 1 == is_odd else _P - x
    return x, y, 1, x * y % _P
