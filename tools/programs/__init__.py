"""Random programs, whose compiled forms must do what the evaluator does."""
