"""Scored inputs to the confusion matrix of all predictions, whatever their score."""
