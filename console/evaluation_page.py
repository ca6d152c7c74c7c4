"""An evaluation as one HTML file, which needs nothing else and holds no image, name or id."""

import base64
import io
from html import escape

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, PercentFormatter

from sketchid.console.evaluation_report import Report, Section

STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1a1a1a; max-width: 62em; margin: 2em auto;
       padding: 0 1em }
h2 { margin: 1.6em 0 0; font-size: 1.15em }
img { max-width: 100% }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .2em 1.4em .2em 0; border-bottom: 1px solid #ddd; text-align: left }
.right { text-align: right }
.warning { border-left: 4px solid #b00020; padding-left: .8em }
"""
CAUTION = (
    "These figures hold for these probes and this gallery. A sketch drawn from a photo is far"
    " easier than a witness's composite, and a larger gallery lowers every hit rate."
)


def render(report: Report) -> str:
    about = report.about
    terms = (
        f"Model {about['model_id']}, {about['kind']} probes" + ", both ways" * about["both_ways"]
    )
    return "\n".join(
        [
            '<!doctype html><html lang="en"><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width">',
            f"<title>sketchid evaluation</title><style>{STYLE}</style>",
            f"<h1>sketchid evaluation</h1><p>{escape(terms)}. {escape(report.summary())}</p>",
            *(f'<p class="warning">Note: {escape(each)}.</p>' for each in report.warnings()),
            f'<p class="warning">{CAUTION}</p>',
            '<img alt="The CMC, ROC and open-set curves, whose main points the tables give"'
            f' src="data:image/svg+xml;base64,{base64.b64encode(_plots(report)).decode()}">',
            *map(_section, report.sections()),
            "</html>",
        ]
    )


def _section(section: Section) -> str:
    sides = ["right" if heading.endswith(">") else "left" for heading in section.headings]

    def row(tag: str, cells: list[str]) -> str:
        pairs = zip(sides, cells, strict=True)
        tagged = (f"<{tag} class={side}>{escape(text)}</{tag}>" for side, text in pairs)
        return f"<tr>{''.join(tagged)}</tr>"

    table = row("th", [heading.rstrip(">") for heading in section.headings])
    table += "".join(row("td", cells) for cells in section.rows)
    return f"<h2>{escape(section.title)}</h2><p>{escape(section.note)}</p><table>{table}</table>"


def _plots(report: Report) -> bytes:
    rates, figure = report.rates, Figure((11, 3.4), layout="constrained")
    cmc, roc, open_set = panels = figure.subplots(1, 3)
    ranks = np.unique(np.geomspace(1, max(report.counts["gallery"], 2), 200).astype(int)).tolist()
    hits = [(hit.value, hit.low, hit.high) for hit in rates.hits(ranks).values() if hit]
    values, lows, highs = zip(*hits, strict=True)
    cmc.step(ranks, values, where="post")
    cmc.fill_between(ranks, lows, highs, step="post", alpha=0.2)
    cmc.set(title="CMC", xlabel="rank", ylabel="hit rate", xscale="log")
    cmc.xaxis.set_major_formatter("{x:,.0f}")
    for panel, (errors, outcomes) in (roc, rates.roc), (open_set, rates.open_set):
        panel.plot(errors[errors > 0], outcomes[errors > 0])
        panel.set(xscale="log", xlim=(errors[errors > 0].min(initial=0.01), 1))
        panel.xaxis.set_major_formatter(FuncFormatter(lambda rate, _: f"{100 * rate:g}%"))
    roc.set(title="ROC", xlabel="false accepts", ylabel="true accepts")
    open_set.set(title="Open set", xlabel="searches with a false lead", ylabel="misses")
    for panel in panels:
        panel.yaxis.set_major_formatter(PercentFormatter(1))
        panel.grid(alpha=0.3)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg")
    return buffer.getvalue()
