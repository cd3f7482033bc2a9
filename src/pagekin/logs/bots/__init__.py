"""Bots that call themselves browsers, recognised by their behaviour."""
