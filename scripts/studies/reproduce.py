"""Reproduce Tables 1 to 3 and Figures 7 to 9 of Guimaraes and Hasan with M1 and M2.

The paper is "Bayesian Few Shot Learning of Compositional Instructions". Its stimuli and its human
figures are from Lake, Linzen and Baroni (2019), "Human few-shot learning of compositional
instructions".
"""

import argparse
import time
from collections import Counter
from pathlib import Path
from typing import Any

import crpgram

STIMULI = Path(__file__).resolve().parents[2] / "corpora" / "lake2019"
# The paper's human and model percentages, for each query of each file.
TABLE_1 = {
    "stage1": [(88, 93.29)],
    "stage2": [(79, 74.94), (88, 72.25)],
    "stage3": [(86, 85.07), (86, 84.01)],
    "stage4": [(85, 95.65), (85, 95.63), (65, 93.16), (70, 85.25), (75, 92.05)],
}
TABLE_2 = {
    "exclusivity0": [(81, 86)],
    "exclusivity2": [(55, 57)],
    "concatenation-long": [(91, 83)],
    "concatenation": [(95, 91)],
}
TABLE_3 = [98, 96, 75, 65, 37, 77, 98]
CERTAIN = {"observation.noise": 1e-9}
TABLE_3_READINGS: dict[str, dict[str, Any]] = {
    "noisy": {},
    "certain": CERTAIN,
    "no lapse": CERTAIN | {"responses.forget": 0},
}
"""How the earlier answers are taken: right with probability 0.95, or for certain."""
SWEEPS = {"stage4": 300}
"""Fewer than the default where a sweep is dear and there is no exact value to match."""
READINGS: dict[str, list[dict[str, Any]]] = {
    "m1": [{}, {"base.argument_dependence": 0}, {"base.ranks": 2}, {"base.ranks": 6}],
    "m2": [{}, {"responses.forget": 0}, {"exclusivity": 0}],
}
COLOURS = {"R": "tab:red", "B": "tab:blue", "G": "tab:green", "Y": "gold"}
BARS = 5


def stimuli(name: str) -> Any:
    return crpgram.read(STIMULI / f"{name}.txt")


def learn(name: str, model: str, **options: Any) -> crpgram.Fit:
    return crpgram.start(stimuli(name), model, **options).resume(jobs=1)


def ask(fit: crpgram.Fit, name: str) -> list[tuple[crpgram.Answer, str]]:
    """Each query's answer, with the output that the paper finds most probable."""
    return [(fit.predict(query), " ".join(output)) for query, output in stimuli(name).queries]


def exactly(fit: crpgram.Fit, name: str) -> list[str]:
    try:
        return [f"{100 * answer.prob(output):.2f}" for answer, output in ask(fit.exact(), name)]
    except crpgram.InputError:
        return ["too big"] * len(stimuli(name).queries)


def row(label: str, *cells: Any, note: str = "") -> None:
    print(f"{label:42}{''.join(f'{cell:>9}' for cell in cells)}  {note}".rstrip(), flush=True)


def table(
    title: str, model: str, published: dict[str, Any], seed: int, exact: bool
) -> dict[tuple[str, str], crpgram.Answer]:
    row(f"\n{title:42}", "human", "paper", "crpgram", *["exact"] * exact, note="most probable")
    answers, seconds = {}, 0.0
    for name, figures in published.items():
        started = time.process_time()
        fit = learn(name, model, seed=seed, sweeps=SWEEPS.get(name))
        asked = ask(fit, name)
        seconds += time.process_time() - started
        exacts = exactly(fit, name) if exact else []
        for at, ((answer, output), quoted) in enumerate(zip(asked, figures, strict=True)):
            answers[name, answer.input] = answer
            note = answer.best + f", NOT the paper's {output}" * (answer.best != output)
            ours = f"{100 * answer.prob(output):.1f}"
            row(f"{name}: {answer.input}", *quoted, ours, *exacts[at : at + 1], note=note)
    print(f"{seconds:.1f} CPU s of sampling and answering")
    return answers


def pattern(output: Any, used: set[str]) -> str:
    """An output with the colours that no earlier answer used numbered in order."""
    new = [colour for colour in dict.fromkeys(output) if colour not in used]
    return " ".join(
        colour if colour in used else f"new{new.index(colour) + 1}" for colour in output
    )


def free_form(seed: int) -> None:
    """Each query follows the one-to-one, in-order answers to those before it."""
    row(f"\n{'Table 3':42}", "paper", *TABLE_3_READINGS, note="most probable")
    task = stimuli("free-form")
    for at, ((query, output), paper) in enumerate(zip(task.queries, TABLE_3, strict=True)):
        earlier = task.for_testing().select(range(at))
        used, cells = {colour for _, answer in earlier for colour in answer}, []
        for settings in TABLE_3_READINGS.values():
            fit = crpgram.start(earlier, "m2", seed=seed, settings=settings).resume(jobs=1)
            patterns: Any = Counter()
            for other, prob in fit.predict(query).items():
                patterns[pattern(other.split(), used)] += prob
            cells.append(f"{100 * patterns[pattern(output, used)]:.1f}")
        best, wanted = max(patterns, key=patterns.get), pattern(output, used)
        row(" ".join(query), paper, *cells, note=best + f", NOT {wanted}" * (best != wanted))


def readings(seed: int) -> None:
    for model, title, names in (("m1", "Compositions", ["stage4"]), ("m2", "Table 2", TABLE_2)):
        print(f"\n{title}, in the order above, under other settings")
        for settings in READINGS[model]:
            fits = {name: learn(name, model, seed=seed, settings=settings) for name in names}
            asked = [pair for name, fit in fits.items() for pair in ask(fit, name)]
            cells = (f"{100 * answer.prob(output):.1f}" for answer, output in asked)
            row(str(settings or model), *cells)


def draw(answers: dict[str, crpgram.Answer], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((10, 2.4), layout="constrained")
    panels = figure.subplots(1, 2 * len(answers), sharey=True, width_ratios=[2, 3] * len(answers))
    for dots, bars, (title, answer) in zip(panels[::2], panels[1::2], answers.items(), strict=True):
        shown = answer.items()[:BARS]
        for line, (output, _) in enumerate(shown):
            colours = [COLOURS[symbol] for symbol in reversed(output.split())]
            dots.scatter(range(len(colours)), [line] * len(colours), c=colours, s=70)
        dots.set(xlim=(7.6, -0.6), ylim=(BARS - 0.5, -0.5))
        drawn = bars.barh(range(len(shown)), [100 * prob for _, prob in shown], color="0.55")
        bars.bar_label(drawn, fmt="%.1f%%", padding=3)
        bars.set_xlim(0, 135)
        bars.set_title(title, fontsize=10, loc="left")
        dots.set_axis_off()
        bars.set_axis_off()
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--exact", action="store_true", help="enumerate too, where possible (slow)")
    parser.add_argument("--readings", action="store_true", help="vary what the paper leaves open")
    parser.add_argument("--figures", type=Path, help="an image file for Figures 7 to 9")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    # Compile, or load the compiled code, before anything is timed.
    crpgram.start(stimuli("stage1"), "m1", sweeps=100).resume(jobs=1).predict("dax")
    answers = table("Table 1", "m1", TABLE_1, options.seed, options.exact)
    answers |= table("Table 2", "m2", TABLE_2, options.seed, options.exact)
    free_form(options.seed)
    if options.readings:
        readings(options.seed)
    if options.figures:
        figures = {
            "Figure 7\nzup fep": answers["stage1", "zup fep"],
            "Figure 8\nwif kiki zup fep": answers["stage4", "wif kiki zup fep"],
            "Figure 9\nzup, after 3 red words": answers["exclusivity2", "zup"],
        }
        draw(figures, options.figures)


if __name__ == "__main__":
    main()
