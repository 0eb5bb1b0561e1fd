"""The settings that are like the runs.

That is the box of the inputs' ranges. Where the runs show that inputs were not varied independently, it is cut down:
each level to what was run with it, inputs that obey an equation to its plane, and inputs that vary together to their
`Cloud`. Stray runs and lone levels count for none of this. Where runs failed side by side is cut out.
"""

from .extent import Region as Region
