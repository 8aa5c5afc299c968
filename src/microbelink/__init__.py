"""Find what is known about microbes and a disease, what is new, and what to test next."""

import lazy_loader

# The public names stand in __init__.pyi, and each is imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
