"""The one image decoder. Every stage sees the same upright 8-bit RGB pixels."""

from memeforge.images.decoder import Picture, decode, encode, normalise, read_file, size_of, thumbnail

__all__ = ["Picture", "decode", "encode", "normalise", "read_file", "size_of", "thumbnail"]
