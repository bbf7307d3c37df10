"""From a signal file to a trained model and its predictions."""
