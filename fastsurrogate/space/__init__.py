"""The input space, which needs no fitted model.

A `Space` says which settings are allowed: ranges, steps, levels, totals and limits on inputs. A `Grid` covers it, and
a `Region` says which settings are like a table's runs.
"""
