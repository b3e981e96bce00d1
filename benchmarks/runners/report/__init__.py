"""From two files to the HTML report, which no peer makes."""
