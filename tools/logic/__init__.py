"""Tests the prover's logic against the evaluator, on random expressions."""
