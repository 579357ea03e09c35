"""An audit laid out for people: the charts and tables that the pages and the PDF share."""
