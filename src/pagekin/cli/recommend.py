import json

import click

from pagekin.cli.terminal import progress_bars, say, say_table, warn
from pagekin.io.atomic import check_output


@click.command()
@click.argument("folder", metavar="DIR")
@click.argument("urls", metavar="[URL]...", nargs=-1)
@click.option("--top", type=click.IntRange(min=1), default=10, show_default=True, help="Pages in an answer.")
@click.option("--json", "as_json", is_flag=True, help="Print the answer as JSON.")
@click.option("--batch", metavar="FILE", help='Many visits: a table, or lines of {"history": [URL, ...]}.')
@click.option("--out", metavar="FILE", help="Where to write a batch's answers: .jsonl, .csv or .parquet.")
def command(
    folder: str, urls: tuple[str, ...], top: int, as_json: bool, batch: str | None, out: str | None
) -> None:
    """Say which pages to offer a visitor next.

    DIR is what `pagekin analyze` wrote. The URLs are the visit so far, oldest first.
    """
    if bool(urls) == bool(batch):
        raise click.UsageError("Give the URLs of one visit, or --batch FILE for many, but not both.")
    if bool(batch) != bool(out):
        raise click.UsageError("--batch and --out go together. For one visit as JSON, use --json.")
    from pagekin.recommend.recommender import load_recommender

    recommender = load_recommender(folder)
    if batch and out:
        from pagekin.recommend.visits_file import recommend_file

        check_output(out, batch)
        with progress_bars():
            visits, fallbacks = recommend_file(recommender, batch, out, top)
        if fallbacks:
            warn([f"{fallbacks:,} of {visits:,} visits named no known page, and got popular pages instead."])
        say(f"Wrote {visits:,} answer{'s' * (visits != 1)} to {out}.")
        return
    answer = recommender.recommend(urls, top)
    warn(f"{url} is not a page of this run." for url in answer.unknown)
    if as_json:
        say(json.dumps(answer.to_dict(), indent=2))
    else:
        say_table(
            ("URL", "Title", "Score", "Reason"), ((p.url, p.title, p.score, p.reason) for p in answer.pages)
        )
