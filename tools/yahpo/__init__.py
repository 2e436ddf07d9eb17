"""Compares searches on YAHPO Gym (Pfisterer et al., 2022), whose values are outputs of models.

The peers' requirements clash with each other's and ours, so each runs in an environment of its own.
Only `simnas_method` imports simnas. Everything else needs just NumPy, onnxruntime and tabulate.
"""
