"""A module for each family of ops, with one function: add_cases."""
