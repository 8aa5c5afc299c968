"""Reproductions of the MNNMDA and BMCMDA papers."""
