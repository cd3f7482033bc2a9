"""What people see: the site report, the classifier's report, and tables in a notebook."""
