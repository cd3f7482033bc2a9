import json
import random

import samples
from walks import walks

from pagekin.analysis.held_out import evaluate_run
from pagekin.analysis.pipeline import analyze


def by_method(rows):
    return {row["method"]: row for row in rows if row.get("alpha") is None or row["current"]}


def test_a_run_is_set_beside_baselines_and_other_settings():
    chance, subjects = random.Random(0), list(samples.SUBJECTS)
    starts = [(chance.choice(subjects), chance.randrange(6)) for _ in range(300)]
    paths = [[f"/{subject}/{n}.html", f"/{subject}/{(n + 1) % 6}.html"] for subject, n in starts]
    analyze(walks(*paths), samples.site(subjects, each=6), out="out")
    summary = json.loads(samples.pagekin("evaluate", "out", "--json").out)
    assert (summary["sessions"], summary["held_out_sessions"], summary["clicks"]) == (240, 60, 60)
    methods, clusters = by_method(summary["recommendations"]), by_method(summary["clusters"])
    assert methods["pagekin"]["hit_at_1"] == methods["Markov chain"]["hit_at_1"] == 1
    assert methods["most viewed pages"]["hit_at_3"] < 0.3 < methods["most similar text"]["hit_at_3"]
    assert clusters["pagekin"]["clicks_inside"] == clusters["URL sections"]["clicks_inside"] == 1
    assert clusters["pagekin"]["click_modularity"] > 0.7 > 0.3 > clusters["shuffled"]["click_modularity"]
    tried = {(row["alpha"], row["pruned"]) for row in summary["clusters"] if row["method"] == "pagekin"}
    assert tried == {(alpha / 4, pruned) for alpha in range(5) for pruned in (True, False)}
    shown = samples.pagekin("evaluate", "out")
    assert "Markov chain" in shown.out and "--alpha 0.5 *" in shown.out and "Only 60 clicks" in shown.err


def test_nothing_is_learned_from_the_held_out_sessions():
    paths = [["/tea/0.html", "/tea/1.html"]] * 40 + [["/tea/0.html", "/sailing/3.html"]] * 10
    analyze(walks(*paths), samples.site(), out="out")
    assert evaluate_run("out").recommendations["hit_at_3"].max() == 0


def test_a_run_without_visits_says_what_it_needs():
    analyze(pages=samples.site(), out="out")
    assert "with logs" in samples.pagekin("evaluate", "out", status=1).err
