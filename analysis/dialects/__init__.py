"""What each Paddle version means: names, signatures, behaviour, operator tables and version bounds."""
