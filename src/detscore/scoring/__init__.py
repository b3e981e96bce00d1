"""The engine: pair, match, curves. It reads a Protocol's fields, and never its name.

Its words, which the kernels share:

- A *row* is an index into a table. *Objects* are the rows of the ground truth.
- A *position* is an index into `Scene.ranked`, which has the predictions by image and then by
  score. Outcomes are kept by position. `Scores.ranked` has the positions by class and score.
- A *place* is a prediction's rank, from 0, among those that share its cap.
- A *view* is a size range with a cap, and a *lane* is one IoU threshold within one view.
- A *bar* is the lowest overlap that passes a threshold, and the *floor* is the lowest bar.
- A *hull* is a box around a shape, outside which it cannot reach the floor with any other.
- Of two shapes, `true` is the object's and `found` the prediction's.
"""
