"""Files in and out: discovery, encodings, notebooks, diffs and atomic writes."""
