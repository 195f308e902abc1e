"""All that we ask of GitHub, or write there, through `gh`."""
