"""The one reader of every `Layout`."""

from collections.abc import Callable, Sequence
from functools import partial

import polars as pl

from pagekin._utils.frames import distinct, patched
from pagekin.logs.parse.known_formats import CAPTURES, Fixed, Layout, Piece, is_field
from pagekin.logs.parse.records import best, complete

_SAMPLE = 1024  # lines that show whether a part repeats


def cut(layout: Layout, lines: pl.DataFrame) -> pl.DataFrame:
    """The fields of the lines that fit, with their `row` and `line`."""
    text = lines["text"]
    if layout.separator == " ":
        text = patched(text, text.str.contains('"|  '), _unquoted)
    fields = _split(layout.pieces, layout.separator, text)
    if not fields["fits"].any():
        return lines.clear()
    if clock := [name for name in fields.columns if name.startswith("clock__")]:
        time = pl.concat_str(clock, separator=" ").str.strip_chars()
        fields = fields.with_columns(time__0=time).drop(clock)
    fields = best(fields).with_columns(lines["row"], lines["line"])
    if layout.captures:
        fields = fields.hstack(_once_each(text.str.extract(r'\{[^"]*', 0).str.slice(1), _captured))
    for name, pattern, replacement in (one for one in layout.escapes if one[0] in fields):
        fields = fields.with_columns(pl.col(name).str.replace_all(pattern, replacement))
    fits = pl.col("fits")
    if "status" in fields:  # a dash, or HAProxy's -1, where no answer was sent
        status = pl.col("status")
        fits &= status.cast(pl.Int16, strict=False).is_not_null() | status.str.starts_with("-")
    return complete(fields, layout.time_format, wanted=fits).drop("fits")


def _split(pieces: Sequence[Piece], separator: str, text: pl.Series) -> pl.DataFrame:
    """The fields of each line, and whether it `fits`: it has enough parts."""
    # A pattern in the last place is given all the rest of the line, but a field only its own part.
    count = len(pieces) + is_field(pieces[-1])
    # From the referrer on, a line is mostly the same as others, and is split once for all of them.
    own = pieces.index("referrer") if "referrer" in pieces[1:] else len(pieces)
    parts = text.str.splitn(separator, own + 1 if own < len(pieces) else count).struct.unnest()
    columns = [
        column for part, piece in zip(parts, pieces[:own], strict=False) for column in _read(piece, part)
    ]
    if own < len(pieces):
        return _once_each(parts[:, own], partial(_split, pieces[own:], separator)).with_columns(columns)
    fits = parts[:, len(pieces) - 1].is_not_null()
    # An agent in place of the referrer means that the fields are in another order.
    for referrer in (column for column in columns if column.name.startswith("referrer")):
        fits &= ~referrer.str.starts_with("Mozi").fill_null(False)
    # Most logs have no forwarded address, and each column has a cost.
    unused = {
        one.name for one in columns if one.name.startswith("forwarded__") and one.null_count() == len(one)
    }
    return pl.DataFrame([fits.alias("fits"), *(column for column in columns if column.name not in unused)])


def _read(piece: Piece, part: pl.Series) -> list[pl.Series]:
    if piece is None:
        return []
    if isinstance(piece, Fixed):
        return _fixed(part, piece)
    if is_field(piece):
        return [part.alias(piece)]
    return _once_each(part, lambda each: each.str.extract_groups(piece).struct.unnest()).get_columns()


def _fixed(part: pl.Series, piece: Fixed) -> list[pl.Series]:
    field = part.str.slice(piece.start, piece.length).alias(piece.field)
    if piece.opening is None:
        return [field]
    opening, rest = part.str.splitn(" ", 2).struct.unnest()
    # Any other start is another layout's. Without its field, the line is left for that one.
    other = ~rest.str.starts_with("- ").fill_null(True)
    return [opening.alias(piece.opening), field.set(other, None) if other.any() else field]


def _once_each(part: pl.Series, read: Callable[[pl.Series], pl.DataFrame]) -> pl.DataFrame:
    """`read(part)`, worked out once for each distinct value if a sample shows that they repeat."""
    sample = part.head(_SAMPLE)
    if 2 * sample.n_unique() > len(sample):
        return read(part)
    values, which = distinct(part.to_frame())
    return read(values.to_series())[which]


def _captured(headers: pl.Series) -> pl.DataFrame:
    return pl.DataFrame({name: headers.str.extract(look) for name, look in CAPTURES.items()})


def _unquoted(text: pl.Series) -> pl.Series:
    """W3C lines with quoted values, rewritten as IIS would have written them."""
    value = pl.element().str.strip_chars('"').str.replace_all(" ", "%20", literal=True).replace("", "-")
    return text.str.extract_all(r'(?:"[^"]*")+|[^ ]+').list.eval(value).list.join(" ")
