"""The internal-waves task: from SAR scenes to wave masks and crest lines."""
