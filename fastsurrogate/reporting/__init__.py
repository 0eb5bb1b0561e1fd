"""What a study found, summarised once and drawn as text, JSON or HTML.

`Findings` holds the results and their notices, and turns them into sentences and `Table`s of finished text. What
draws them rounds nothing, chooses nothing and warns of nothing. Only `report` and `figures` import Jinja2 and
matplotlib.
"""
