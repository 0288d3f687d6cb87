"""The application's own refusals, learned apart from the plans, so that they also answer for withheld tools."""
