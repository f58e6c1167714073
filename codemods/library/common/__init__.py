"""Parts for either target."""
