"""Translates a Python function into the form of hawk/kernel.hpp."""
