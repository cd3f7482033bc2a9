"""The one reader of every `Layout`."""

import polars as pl

from pagekin._utils.frames import distinct, patched
from pagekin.logs.parse import known_formats
from pagekin.logs.parse.known_formats import Layout
from pagekin.logs.parse.records import best, complete

_SAMPLE = 1024


def cut(layout: Layout, lines: pl.DataFrame) -> pl.DataFrame:
    """The fields of the lines that fit, with their `row` and `line`."""
    fields = pl.DataFrame(_pieces(layout, lines))
    if clock := [name for name in fields.columns if name.startswith("clock__")]:
        time = pl.concat_str(clock, separator=" ").str.strip_chars()
        fields = fields.with_columns(time__0=time).drop(clock)
    fields = best(fields)
    if layout.captures:
        captures, which = distinct(fields.select(pl.col("captures").str.splitn("{", 2).struct[1]))
        headers = {name: pl.first().str.extract(look) for name, look in known_formats.CAPTURES.items()}
        fields = fields.drop("captures").hstack(captures.select(**headers)[which])
    for name, pattern, replacement in (one for one in layout.escapes if one[0] in fields):
        fields = fields.with_columns(pl.col(name).str.replace_all(pattern, replacement))
    if "status" in fields:
        status = fields["status"]  # a dash, or HAProxy's -1, where no answer was sent
        if (odd := status.cast(pl.Int16, strict=False).is_null()).any():
            fields = fields.filter(~odd | status.str.starts_with("-"))
    # An agent here means that the fields are in another order.
    if (
        "referrer" in fields
        and fields["referrer"].gather_every(len(fields) // _SAMPLE + 1).str.starts_with("Mozi").any()
    ):
        fields = fields.filter(~pl.col("referrer").str.starts_with("Mozi").fill_null(False))
    return complete(fields, layout.time_format)


def _pieces(layout: Layout, lines: pl.DataFrame) -> list[pl.Series]:
    """The fields of those lines that have enough parts."""
    text, count = lines["text"], len(layout.pieces)
    if layout.separator == " ":
        text = patched(text, text.str.contains('"|  '), _unquoted)
    parts = text.str.split(layout.separator)
    sizes = parts.list.len()
    whole = sizes >= count
    if not whole.all():
        lines, parts, sizes = lines.filter(whole), parts.filter(whole), sizes.filter(whole)
    columns = [
        lines["row"],
        lines["line"],
        *([parts.list.get(0).alias("captures")] if layout.captures else []),
    ]
    for number, piece in enumerate(layout.pieces):
        if isinstance(piece, known_formats.Fixed):
            columns += _fixed(parts.list.get(number), piece)
        elif piece and known_formats.is_field(piece):
            columns.append(parts.list.get(number).alias(piece))
        elif piece and number == count - 1 and (sizes > count).any():  # the last piece is all the rest
            columns += _groups(parts.list.slice(number).list.join(layout.separator), piece)
        elif piece:
            columns += _groups(parts.list.get(number), piece)
    return columns


def _fixed(part: pl.Series, piece: known_formats.Fixed) -> list[pl.Series]:
    if piece.opening is None:
        return [part.str.slice(piece.start, piece.length).alias(piece.field)]
    opening, rest = part.str.splitn(" ", 2).struct.unnest()
    # Any other start is another layout's. Without its field, the line is left for that one.
    other = ~rest.str.starts_with("- ").fill_null(False)
    rest = rest.set(other, None) if other.any() else rest
    return [opening.alias(piece.opening), rest.str.slice(piece.start, piece.length).alias(piece.field)]


def _groups(part: pl.Series, pattern: str) -> list[pl.Series]:
    """Finding groups is dear, so a part that repeats, such as the fields after the agent, is read once."""
    if part.head(_SAMPLE).n_unique() > _SAMPLE // 8:
        return part.str.extract_groups(pattern).struct.unnest().get_columns()
    values, which = distinct(part.to_frame())
    return values.to_series().str.extract_groups(pattern).struct.unnest()[which].get_columns()


def _unquoted(text: pl.Series) -> pl.Series:
    """W3C lines with quoted values, rewritten as IIS would have written them."""
    value = pl.element().str.strip_chars('"').str.replace_all(" ", "%20", literal=True).replace("", "-")
    return text.str.extract_all(r'(?:"[^"]*")+|[^ ]+').list.eval(value).list.join(" ")
