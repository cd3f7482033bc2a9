"""Bots that call themselves browsers, recognised by their behaviour.

`episodes` counts what each visitor did, `baseline` learns from the whole log what people do on this
site, and `rules` compares the two. Bots that declare themselves are in `identify.agents`.
"""
