"""What the operating system does for a trial: it keeps the user's files safe, cuts the network, and ends processes."""
