"""The Python side of the model interface: one adapter for each kind of model."""
