"""Readers for the exports of public databases."""
