"""The one reader of every `Layout`."""

from collections.abc import Callable, Sequence
from functools import partial

import polars as pl

from pagekin._utils.frames import distinct
from pagekin.logs.parse.known_formats import CAPTURES, Fixed, Layout, Piece, is_field
from pagekin.logs.parse.records import best, complete

_SAMPLE = 1024  # lines that show whether a part repeats
_TEXT = pl.col("text")


def cut(layout: Layout, lines: pl.LazyFrame) -> pl.DataFrame:
    """The fields of the lines that fit, with their `row` and `line`."""
    if layout.separator == " ":
        lines = lines.with_columns(changed_where(_TEXT.str.contains('"|  '), _unquoted))
    if layout.captures:
        lines = lines.with_columns(captures=_TEXT.str.extract(r'\{[^"]*', 0).str.slice(1))
    fields = _split(layout.pieces, layout.separator, lines)
    if clock := [name for name in fields.columns if name.startswith("clock__")]:
        time = pl.concat_str(clock, separator=" ").str.strip_chars()
        fields = fields.with_columns(time__0=time).drop(clock)
    fields = best(fields)
    fits = fields["fits"]
    if "status" in fields:  # a dash, or HAProxy's -1, where no answer was sent
        status = fields["status"]
        fits &= status.cast(pl.Int16, strict=False).is_not_null() | status.str.starts_with("-")
    if not fits.any():
        return fields.clear()
    if layout.captures:
        fields = fields.drop("captures").hstack(_once_each(fields["captures"], _captured))
    for name, pattern, replacement in (one for one in layout.escapes if one[0] in fields):
        fields = fields.with_columns(pl.col(name).str.replace_all(pattern, replacement))
    return complete(fields.drop("fits"), layout.time_format, wanted=pl.lit(fits))


def changed_where(needed: pl.Expr, change: Callable[[pl.Expr], pl.Expr]) -> pl.Expr:
    """The lines' `text`, with a costly `change` spent only on those that need it."""
    return pl.coalesce(change(pl.when(needed).then(_TEXT)), _TEXT)


def _split(pieces: Sequence[Piece], separator: str, lines: pl.LazyFrame) -> pl.DataFrame:
    """Replace each line's `text` by its fields, and whether it `fits`: it has the right parts."""
    if "referrer" in pieces[1:]:
        # From the referrer on, a line is mostly the same as others, and is split once for all of them.
        own = pieces.index("referrer")
        fields = _fields((*pieces[:own], "rest"), separator, own + 1, lines)
        split_rest = partial(_split, pieces[own:], separator)
        rest = _once_each(fields["rest"], lambda each: split_rest(each.to_frame("text").lazy()))
        return fields.drop("rest").with_columns(*rest.drop("fits"), fields["fits"] & rest["fits"])
    # A pattern in the last place is given all the rest of the line, but a field only its own part.
    fields = _fields(pieces, separator, len(pieces) + is_field(pieces[-1]), lines)
    # An agent in place of the referrer means that the fields are in another order.
    fits = fields["fits"]
    for referrer in (column for column in fields if column.name.startswith("referrer")):
        fits &= ~referrer.str.starts_with("Mozi").fill_null(False)
    # Most logs have no forwarded address, and each column has a cost.
    forwarded = (column for column in fields if column.name.startswith("forwarded__"))
    return fields.drop(one.name for one in forwarded if one.null_count() == len(one)).with_columns(fits)


def _fields(pieces: Sequence[Piece], separator: str, count: int, lines: pl.LazyFrame) -> pl.DataFrame:
    """Cut `text` into `count` parts, and read each of `pieces` from its part."""
    parts = [_TEXT.struct[at] for at in range(len(pieces))]
    columns, patterns, checks = {}, {}, [parts[-1].is_not_null()]
    for at, (piece, part) in enumerate(zip(pieces, parts, strict=True)):
        if isinstance(piece, Fixed):
            columns[piece.field] = part.str.slice(piece.start, piece.length)
            if piece.opening:
                words = part.str.splitn(" ", 2).struct
                columns[piece.opening] = words[0]
                checks.append(words[1].str.starts_with("- "))  # any other start is another layout's
        elif piece and is_field(piece):
            columns[piece] = part
        elif piece:
            columns[f"part {at}"], patterns[f"part {at}"] = part, piece
    # Streamed, each run of lines goes through all these steps while it is in the processor's cache.
    lines = lines.with_columns(_TEXT.str.splitn(separator, count))
    lines = lines.select(pl.exclude("text"), **columns, fits=pl.all_horizontal(checks))
    fields = lines.collect(engine="streaming").rechunk()
    for name, pattern in patterns.items():
        fields = fields.drop(name).hstack(_once_each(fields[name], partial(_groups, pattern)))
    return fields


def _groups(pattern: str, part: pl.Series) -> pl.DataFrame:
    return part.str.extract_groups(pattern).struct.unnest()


def _once_each(part: pl.Series, read: Callable[[pl.Series], pl.DataFrame]) -> pl.DataFrame:
    """`read(part)`, worked out once for each distinct value if a sample shows that they repeat."""
    sample = part.head(_SAMPLE)
    if 2 * sample.n_unique() > len(sample):
        return read(part)
    values, which = distinct(part.to_frame())
    return read(values.to_series())[which]


def _captured(headers: pl.Series) -> pl.DataFrame:
    return pl.DataFrame({name: headers.str.extract(look) for name, look in CAPTURES.items()})


def _unquoted(text: pl.Expr) -> pl.Expr:
    """W3C lines with quoted values, rewritten as IIS would have written them."""
    value = pl.element().str.strip_chars('"').str.replace_all(" ", "%20", literal=True).replace("", "-")
    return text.str.extract_all(r'(?:"[^"]*")+|[^ ]+').list.eval(value).list.join(" ")
