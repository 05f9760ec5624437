"""The parts of the HTML report: its markup, the data that it embeds, its scripts and its styles."""
