"""The user's table, checked: factors, readings and runs.

Settings take three forms. A *table* has the user's names and levels. *Points* are the user's (m, d) float array,
in which a level that is a number is given by value and any other by its index. *Codes* are the (d, m) array that
everything inside works on: checked, one row per input, numbers in the user's units, and every level as its index.
"""
