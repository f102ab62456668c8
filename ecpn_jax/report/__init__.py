"""What joins the samples of an output folder: summary.csv and report.html."""
