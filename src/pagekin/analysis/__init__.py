"""The whole analysis, and the `Run` that it gives."""
