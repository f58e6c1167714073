"""Static graphs: building, feeding, running and saving programs."""
