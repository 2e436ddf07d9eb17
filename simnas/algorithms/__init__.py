"""The search algorithms: their protocol, their settings, the baselines, SuBO and BANANAS.

SuADE and SuALS are `suade.py` and `suals.py`. No algorithm ever sees a benchmark.
"""
