"""Disease–disease and microbe–microbe similarity matrices."""
