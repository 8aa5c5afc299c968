"""The ensemble for data that names its studies: a forecast of the next study's signature."""
