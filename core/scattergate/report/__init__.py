"""What results say: in words, as tables and as report.html. Only `page` and the plots need the [report] extra."""
