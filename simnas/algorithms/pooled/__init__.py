"""The searches that choose from a fixed pool of encoded cells, such as CATE-DNGO-LS."""
