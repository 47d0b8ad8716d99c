"""What results say, in words and as report.html. Only `page` and the plots need the [report] extra."""
