"""Experiments of the BMCMDA paper."""
