"""What a chart says, whether it fits its dataset, and how it is drawn."""
