"""The report in a browser: as one HTML file, and the parts that the dashboard shares."""
