"""Reading, writing and downloading of tables, with no domain logic."""
