"""The exports of labelling tools, in which people draw shapes of any kind."""
