"""Commands, configuration and reports. The only package that prints."""
