"""Parts that repairs paste. They stay on fluid, so to a migration they are code like any other."""
