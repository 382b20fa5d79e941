"""The HTML page that training and evaluation write."""
